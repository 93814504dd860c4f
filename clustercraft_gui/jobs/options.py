"""Turns the options of the command line and the API into a recipe."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, cast, get_args

import numpy as np

from ..core.labels.classes import add_class, edit_class, nearest
from ..core.lenses.lens import default_lens
from ..core.model.band_numbers import check_bands, parse_bands
from ..core.model.calibration import Extent, Scale
from ..core.model.colours import Colour, parse_colours
from ..core.model.object_rules import ObjectRules
from ..core.model.picture import Picture
from ..core.model.recipe import Levels, Merge, Recipe
from ..core.model.region import Region, Shape, rectangle
from ..core.model.settings import MAX_K, Init, lens_named
from ..core.runtime.errors import require
from ..files.access import PathLike
from ..files.content_model import ensure_model
from ..files.exports.palettes import read_gpl
from ..files.recipes import load_recipe
from .segment.labelling import Labelling

Colours = str | Path | Iterable[str | Sequence[float]]
Value = str | int
AUTO = "auto"
BandList = str | int | Iterable[int]
Outline = Sequence[float] | Sequence[Sequence[float]]


class MaskOptions(TypedDict, total=False):
    """What the values of a mask mean."""

    background: Value | None
    ignore: Value | Iterable[Value] | None
    keep: Value | Iterable[Value] | None
    merge: Mapping[str, Iterable[Value]] | Iterable[Iterable[Value]] | None
    instances: bool | None


class MeasureOptions(MaskOptions, total=False):
    """Those that change no label, and so can be given to a batch."""

    scale: tuple[float, float, str] | tuple[float, str] | None
    objects: bool | None
    min_pixels: int | None
    max_pixels: int | None
    border: bool | None
    split: bool | None
    inside: Mapping[str, str] | None


class Options(MeasureOptions, total=False):
    """Named as on the command line. None leaves a value as the recipe has it."""

    recipe: Recipe | PathLike | None
    k: int | str | None
    by: str | None
    bands: BandList | None
    show_bands: BandList | None
    space: str | None
    lightness: float | None
    init: Colours | None
    lock: Colours | None
    seed: int | None
    tol: float | None
    max_iter: int | None
    smooth: int | None
    min_size: int | None
    palette: str | None
    bits: int | None
    classes: Mapping[str, Colours] | None
    uncounted: str | Iterable[str] | None
    include: Iterable[Outline] | None
    exclude: Iterable[Outline] | None


def _plain(value: Any) -> Any:
    """With NumPy's arrays and scalars as Python's own lists and numbers."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value


def given(options: Options) -> dict[str, Any]:
    """The options that have a value."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"Unknown option {min(unknown)!r}.")
    return {name: _plain(value) for name, value in options.items() if value is not None}


def plain(options: Options) -> Options:
    """A copy that shares nothing with the caller's lists and arrays. A None in it still clears an earlier value."""
    return cast(Options, dict.fromkeys(options) | given(options))


def _colours(colours: Colours) -> tuple[Colour, ...]:
    if isinstance(colours, Path) or (isinstance(colours, str) and colours.lower().endswith(".gpl")):
        return read_gpl(Path(colours))
    is_one_rgb = isinstance(colours, list) and colours and all(isinstance(each, int | float) for each in colours)
    parsed = parse_colours([cast(list[float], colours)] if is_one_rgb else colours)
    require(parsed, "The list of colours is empty.")
    return parsed


def _texts(values: Value | Iterable[Value]) -> tuple[str, ...]:
    listed = [values] if isinstance(values, str | int | float) else values
    return tuple(str(value) if isinstance(value, str) or value % 1 else str(int(value)) for value in listed)


def _bands(numbers: BandList) -> tuple[int, ...]:
    parsed = tuple(numbers) if isinstance(numbers, list) else parse_bands(str(numbers))
    require(parsed, "The list of bands is empty.")
    check_bands(parsed)
    return parsed


def _shown_bands(numbers: BandList) -> tuple[int, int, int]:
    parsed = _bands(numbers)
    require(len(parsed) == 3, "Three bands are shown, as red, green and blue.")
    return parsed[0], parsed[1], parsed[2]


def _with_lens(recipe: Recipe, options: dict[str, Any]) -> Recipe:
    if options.get("by", AUTO) != AUTO:
        recipe = recipe.with_settings(by=lens_named(str(options["by"])))
    if "bands" in options:
        require(
            options.get("by", AUTO) == AUTO or recipe.settings.by == "bands",
            "Bands can only be chosen when clustering by bands.",
        )
        recipe = recipe.with_settings(by="bands", bands=tuple(sorted(set(_bands(options["bands"])))))
    return recipe.with_shown_bands(_shown_bands(options["show_bands"])) if "show_bands" in options else recipe


def is_lens_decided(options: Options) -> bool:
    """Whether an option names a lens, or means something only under one."""
    values = given(options)
    has_starts = values.get("init", AUTO) not in get_args(Init)
    is_named = values.get("by", AUTO) != AUTO or ("recipe" in values and "by" not in values)
    return has_starts or is_named or bool(values.keys() & {"bands", "space", "lightness", "lock"})


def with_default_lens(options: Options, picture: Picture) -> Options:
    """The lens that suits the picture, unless the options or their recipe have one."""
    return options if is_lens_decided(options) or options.get("recipe") else options | {"by": default_lens(picture)}


def _with_settings(recipe: Recipe, options: dict[str, Any]) -> Recipe:
    changes: dict[str, Any] = {name: options[name] for name in ("k", "space", "seed", "max_iter") if name in options}
    changes |= {name: float(options[name]) for name in ("lightness", "tol") if name in options}
    if "lock" in options:
        changes["locks"] = tuple(dict.fromkeys(_colours(options["lock"])))
    if isinstance(init := options.get("init"), str) and init in get_args(Init):
        changes |= {"init": init, "starts": ()}
    elif init is not None:
        changes["starts"] = _colours(init)
    settings = recipe.settings
    picked = len(changes.get("locks", settings.locks)) + len(changes.get("starts", ()))
    if changes.get("k", "auto") == "auto" and changes:
        changes["k"] = min(MAX_K, picked if changes.get("starts") else max(picked, settings.k))
    elif isinstance(changes.get("k"), int) and changes.get("starts"):
        require(picked <= changes["k"], f"k is {changes['k']}, but {picked} colours were given.")
    return recipe.with_settings(**changes) if changes else recipe


def _scale(parts: Sequence[Any]) -> Scale:
    require(len(parts) in (2, 3), "A scale is pixels, a length and a unit; or one pixel's length and a unit.")
    if len(parts) == 2:
        return Scale.of_pixel(float(parts[0]), str(parts[1]))
    return Scale(float(parts[0]), float(parts[1]), str(parts[2]))


def _object_rules(rules: ObjectRules | None, options: dict[str, Any]) -> ObjectRules | None:
    """Any rule for objects turns counting on."""
    require(
        isinstance(options.get("objects", True), int),
        'objects is True or False; export(result, "objects", …) writes them.',
    )
    changes: dict[str, Any] = {name: options[name] for name in ("min_pixels", "max_pixels") if name in options}
    changes |= {name: bool(options[name]) for name in ("border", "split") if name in options}
    if "inside" in options:
        require(
            isinstance(options["inside"], Mapping), 'inside names an outer class for each inner one: {"rust": "leaf"}.'
        )
        changes["inside"] = tuple((str(inner), str(outer)) for inner, outer in options["inside"].items())
    return replace(rules or ObjectRules(), **changes) if options.get("objects", rules or changes) else None


def check_inside(recipe: Recipe, options: Options) -> None:
    """Once the classes are known."""
    names = recipe.part_names
    for name in sorted(recipe.objects.names) if recipe.objects and options.get("inside") else ():
        require(name in names, f"There is no class named {name!r}, only {', '.join(map(repr, names[:12]))}.")


def base_recipe(options: Options) -> Recipe:
    """All options that need no image."""
    values = given(options)
    start = values.get("recipe", Recipe())
    recipe = _with_settings(_with_lens(start if isinstance(start, Recipe) else load_recipe(start), values), values)
    rules: dict[str, Any] = {name: _texts(values[name]) for name in ("ignore", "keep") if name in values}
    if "background" in values:
        rules["background"] = _texts(values["background"])[0]
    if "instances" in values:
        rules["instances"] = bool(values["instances"])
    if merges := values.get("merge"):
        named = merges.items() if isinstance(merges, Mapping) else (("", group) for group in merges)
        rules["merge"] = tuple(
            group if isinstance(group, Merge) else Merge(_texts(group), name) for name, group in named
        )
        require(all(len(merge.values) > 1 for merge in rules["merge"]), "A merge needs at least two values.")
    edited = replace(
        recipe,
        cleanup=replace(recipe.cleanup, **{name: values[name] for name in ("smooth", "min_size") if name in values}),
        truth=replace(recipe.truth, **rules),
        palette=str(values.get("palette", recipe.palette)).lower(),
        levels=Levels.of_bits(values["bits"], chosen=True) if "bits" in values else recipe.levels,
        scale=_scale(values["scale"]) if "scale" in values else recipe.scale,
        objects=_object_rules(recipe.objects, values),
    )
    return edited.edited_from(recipe)


def _shape(outline: Any, include: bool) -> Shape:
    numbers = [float(number) for item in outline for number in (item if isinstance(item, Iterable) else [item])]
    require(
        len(numbers) % 2 == 0 and len(numbers) >= 4,
        "A shape is two corners, or three or more points: x,y,x,y,…",
    )
    points = tuple(zip(numbers[::2], numbers[1::2], strict=True))
    return Shape(rectangle(*points) if len(points) == 2 else points, include)


def _outlines(given_outlines: Iterable[Any]) -> list[Any]:
    """A list of numbers, or of points, is one outline."""
    items = list(given_outlines)
    is_one = all(not isinstance(item, list) or (len(item) == 2 and not isinstance(item[0], list)) for item in items)
    return [items] if items and is_one else items


def drawn_on(recipe: Recipe, options: Options, image: Extent) -> Recipe:
    """With the options that are measured in one image's pixels: the region and the scale."""
    shapes = [_shape(outline, True) for outline in _outlines(options.get("include") or ())]
    shapes += [_shape(outline, False) for outline in _outlines(options.get("exclude") or ())]
    if shapes:
        recipe = replace(recipe, region=Region(image.width, image.height, tuple(shapes))).edited_from(recipe)
    return replace(recipe, scale=recipe.scale.bound_to(image)) if recipe.scale and options.get("scale") else recipe


def with_named_classes(recipe: Recipe, options: Options, labelling: Labelling) -> Recipe:
    """Each colour of a class claims the cluster whose own colour is nearest to it, as a click does."""
    # Under another lens, a cluster without pixels has no colour.
    known = [label for label, pixels in enumerate(labelling.assignment.pixels) if pixels or not labelling.counted.axes]
    clusters = [labelling.cluster_colours[label] for label in known]
    claims: dict[int, tuple[str, Colour]] = {}
    for name, named_colours in (options.get("classes") or {}).items():
        if name not in (own.name for own in recipe.classes):
            recipe = add_class(recipe, name)
        colours = _colours(named_colours)
        labels = [known[index] for index in nearest(colours, clusters, recipe)]
        for colour, label in zip(colours, labels, strict=True):
            rival, rival_colour = claims.setdefault(label, (name, colour))
            require(
                rival == name,
                f"The colours of {rival} ({rival_colour}) and {name} ({colour}) fall on one cluster; "
                f"try a larger k than {len(clusters)}.",
            )
        number = [own.name for own in recipe.classes].index(name)
        recipe = labelling.with_edited_clusters(recipe, labels, class_number=number).edited_from(recipe)
    names = [own.name for own in recipe.classes]
    for name in _texts(options.get("uncounted") or ()):
        require(name in names, f"There is no class named {name!r}.")
        recipe = edit_class(recipe, names.index(name), counted=False)
    return recipe


def with_model_ready(recipe: Recipe) -> Recipe:
    """Returns the recipe, once the model is on this computer if its lens needs one."""
    if recipe.settings.by == "content":
        ensure_model()
    return recipe
