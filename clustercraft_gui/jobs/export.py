"""Everything that can be saved from a finished result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core.drawing.composing import Layer, compose
from ..core.drawing.styles import View
from ..core.kmeans.run import pacing
from ..core.model.part import Part
from ..core.runtime.errors import require
from ..core.runtime.parallel import in_parallel
from ..core.runtime.progress import counting, map_with_progress, report
from ..files import formats
from ..files.access import refuse_inputs
from ..files.exports.images import write_animation, write_image, write_labels, write_plate
from ..files.exports.names import separation_name
from ..files.exports.palettes import Swatch, refuse_other_than_palette, write_palette
from ..files.exports.separations import replacing_separations
from ..files.exports.tables import write_table
from ..files.recipes import refuse_other_than_recipe, save_recipe
from .objects.census import take_census
from .report.figure import save_figure
from .report.tables import cluster_table, score_table
from .segment.draw import Sampling, draw_frame
from .segment.frame import Frame
from .segment.result import Result, frozen_recipe_of

_ANIMATION_SIDE = 960
_ANIMATION_STEPS = 60
_ANIMATION_MILLISECONDS = 4000


def inputs_of(result: Frame) -> tuple[Path | None, Path | None]:
    return result.picture.path, result.truth.path if result.truth else None


def save_image(result: Frame, path: Path, view: View, *, sync_to_disk: bool = True) -> None:
    picture = result.picture
    transparent = (result.counted.valid if view.style in ("flat", "lens") else picture.opaque) is not None
    rgba = draw_frame(result, view, Sampling(picture))
    write_image(path, rgba, transparent, picture.dpi, picture.calibration, sync_to_disk=sync_to_disk)


def save_labels(result: Frame, path: Path, view: View | None = None, *, sync_to_disk: bool = True) -> None:
    colours = [part.colour for part in result.parts]
    write_labels(
        path, result.labelling.part_labels, result.counted.valid, colours, result.picture.dpi, sync_to_disk=sync_to_disk
    )


def series_name(photo: Path | None, kind: str) -> str:
    """What the names of a photo's "plates" or "cutouts" start with."""
    return f"{photo.stem if photo else 'image'}-{kind.removesuffix('s')}"


def _save_separations(result: Frame, kind: str, folder: Path, overwrite: bool) -> None:
    picture, valid, labels = result.picture, result.counted.valid, result.labelling.part_labels
    series = series_name(picture.path, kind)
    names = {part: separation_name(series, part.number, part.colour) for part in result.parts}
    with replacing_separations(folder, series, names.values(), inputs_of(result), overwrite) as new:

        def save(part: Part) -> None:
            inside = labels == part.number if valid is None else (labels == part.number) & valid
            if kind == "plates":
                write_plate(new / names[part], inside, picture.dpi)
            else:
                write_image(new / names[part], compose(picture.pixels, inside, Layer()), True, picture.dpi)

        in_parallel(counting(save, f"Writing the {kind}", len(names)), result.parts)


def _save_palette(result: Frame, path: Path, view: View) -> None:
    write_palette(path, [Swatch(part.name, part.colour, part.share) for part in result.parts])


def _save_animation(result: Frame, path: Path, view: View) -> None:
    picture, steps = result.picture, result.run.steps
    sampling = Sampling.reduced(picture, _ANIMATION_SIDE)
    shares = pacing(steps)[:-1]
    longest_first = sorted(range(len(shares)), key=lambda step: -shares[step])
    kept = sorted(longest_first[:_ANIMATION_STEPS])
    frames = map_with_progress(lambda step: draw_frame(result.at(step), view, sampling), kept, "Drawing frames")
    durations = [min(600, max(40, round(_ANIMATION_MILLISECONDS * shares[step]))) for step in kept]
    report("Writing the animation")
    write_animation(path, [*frames, draw_frame(result, view, sampling)], [*durations, 1500])


def _save_objects(result: Frame, path: Path, view: View) -> None:
    (result.census if isinstance(result, Result) else take_census(result)).table.write(path)


def _save_recipe(result: Frame, path: Path, view: View) -> None:
    save_recipe(frozen_recipe_of(result), path, *inputs_of(result), overwrite=True)


@dataclass(frozen=True)
class Export:
    """One file, or with neither of these, a folder with a file for each cluster or class."""

    save: Callable[[Frame, Path, View], None] | None = None
    formats: Mapping[str, str] | None = None


EXPORTS = {
    "image": Export(save_image, formats.IMAGE_FORMATS),
    "labels": Export(save_labels, formats.LABEL_FORMATS),
    "plates": Export(),
    "cutouts": Export(),
    "palette": Export(_save_palette, formats.PALETTE_FORMATS),
    "table": Export(lambda result, path, _: write_table(path, cluster_table(result)), formats.TABLE_FORMATS),
    "scores": Export(lambda result, path, _: write_table(path, score_table(result)), formats.TABLE_FORMATS),
    "objects": Export(_save_objects, formats.TABLE_FORMATS),
    "figure": Export(save_figure, formats.FIGURE_FORMATS),
    "animation": Export(_save_animation, formats.ANIMATION_FORMATS),
    "recipe": Export(_save_recipe, formats.RECIPE_FORMATS),
}


def check_export(kind: str, path: Path, view: View, has_truth: bool, overwrite: bool) -> None:
    """Refuses an export that cannot work, before any time is spent on it."""
    require(kind in EXPORTS, f"The export must be one of {', '.join(EXPORTS)}.")
    require(has_truth or (kind != "scores" and view.style != "errors"), "Scores and errors need a ground truth.")
    if known := EXPORTS[kind].formats:
        formats.format_of(path, known)
    if kind == "recipe" and not overwrite:
        refuse_other_than_recipe(path)
    if kind == "palette" and not overwrite:
        refuse_other_than_palette(path)


def export_result(result: Frame, kind: str, path: Path, view: View, overwrite: bool = False) -> None:
    refuse_inputs(path, inputs_of(result))
    check_export(kind, path, view, result.truth is not None, overwrite)
    require(result.classes or view.style != "unsure", "Only classes can be unsure, and there are none.")
    report(f"Writing the {kind}")
    if save := EXPORTS[kind].save:
        save(result, path, view.for_export())
    else:
        _save_separations(result, kind, path, overwrite)
