"""Tells masks from photos by their content, looking at only a few files of each kind."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

import numpy as np
from PIL import Image, JpegImagePlugin

from ...core.runtime.errors import FileError
from ...core.runtime.parallel import in_parallel
from ...core.scoring.ground_truth import TruthValue, are_indices
from ...core.scoring.mask_noise import NotAMaskError
from ..images.decoded import Decoded, Samples
from ..images.reading import decode_image
from ..truth.mask_images import CUT_OUT, from_image
from .names import is_mask_word, is_photo_word, tokens, words
from .pairing import Candidate, link_masks

_SAMPLED_PIXELS = 1 << 19
_FILES_LOOKED_AT = 3
_FEW = 20
_PREVIEW_WORDS = frozenset(("viz", "vis", "visualization", "visualisation", "preview", "overlay"))
_BUSY_JPEG = 0.12  # bytes for each pixel, which no large mask needs


class Look(IntEnum):
    """From surely a photo to surely a mask. Flat artwork looks like a mask too, until it has a photo to go with."""

    DAMAGED = -1  # taken for what its kind is, and else for a photo, so that it is reported
    PHOTO = 0
    FLAT_COLOUR = 1
    FLAT_GREY = 2
    COLOUR_ON_BLACK = 3
    GREY_ON_BLACK = 4
    CODED = 5  # black and white, small numbers, or a palette
    NAMED_MASK = 6


def _is_busy_jpeg(path: Path) -> bool:
    """Spares decoding the large photos of a camera."""
    if path.suffix.lower() not in (".jpg", ".jpeg"):
        return False
    try:
        with JpegImagePlugin.JpegImageFile(path) as image:
            pixels = image.width * image.height
    except SyntaxError, OSError, ValueError:
        return False
    return pixels > _SAMPLED_PIXELS and path.stat().st_size > _BUSY_JPEG * pixels


def _reduced(decoded: Decoded) -> tuple[Decoded, bool, float]:
    """Few enough of its pixels to judge quickly; whether it is grey; and how often neighbours are equal."""
    content = decoded.content
    array = np.atleast_3d(content.array if isinstance(content, Samples) else np.asarray(content))
    step = max(1, math.isqrt(array.shape[0] * array.shape[1] // _SAMPLED_PIXELS))
    rows = array[:: step * step]
    equal = float((rows[:, 1:] == rows[:, :-1]).all(axis=2).mean()) if array.shape[1] > 1 else 1.0
    grey = array.shape[2] <= 2 or bool((rows[..., :3] == rows[..., :1]).all())
    if isinstance(content, Samples):
        content = replace(content, array=array[::step, ::step])
    else:
        content = content.resize((-(-content.width // step), -(-content.height // step)), Image.Resampling.NEAREST)
    has_data = None if decoded.has_data is None else decoded.has_data[::step, ::step]
    return replace(decoded, content=content, has_data=has_data), grey, equal


def look_of(path: Path, named: bool) -> Look | None:
    """`named` is whether its name or folder says "mask". None for a blank file, which could be either."""
    try:
        if not named and _is_busy_jpeg(path):
            return Look.PHOTO
        decoded, grey, equal = _reduced(decode_image(path))
    except FileError, OSError:
        return None if named else Look.DAMAGED
    if equal < 0.5 and not named:
        return Look.PHOTO  # even one so dim that its noise would pass for a few classes
    try:
        values = from_image(decoded).values
    except NotAMaskError:
        # A soft matte is no photo, though it cannot be scored either.
        return Look.GREY_ON_BLACK if named and grey and equal > 0.5 else Look.PHOTO
    except FileError:
        return Look.PHOTO
    if any(value.value == CUT_OUT for value in values):
        return Look.NAMED_MASK if named else Look.PHOTO
    if equal < 0.5 and not decoded.lossy:
        return Look.PHOTO
    if len(values) == 1:
        return None
    return Look.NAMED_MASK if named else _flat_look(values, grey)


def _flat_look(values: Sequence[TruthValue], grey: bool) -> Look:
    numbers = [int(value.value) for value in values if value.value.isdecimal()]
    if values[0].from_palette or (len(numbers) == len(values) and are_indices(numbers)):
        return Look.CODED
    if any(value.is_blank for value in values):
        return Look.GREY_ON_BLACK if grey else Look.COLOUR_ON_BLACK
    return Look.FLAT_GREY if grey else Look.FLAT_COLOUR


def _name_words(name: str) -> set[str]:
    """Without numbers, and without codes such as `3fa9c1` that differ from file to file."""
    parts = (part for part in re.split(r"[\W_]+", name) if len(tokens(part)) <= 3)
    return {word for part in parts for word in words(part) if not word.isdecimal()}


def _families(labels: Mapping[Path, str]) -> list[list[Path]]:
    """Files of one kind: with the same folder, extension and recurring words. Many folders go by their words too."""
    by_words = len({path.parent for path in labels}) > _FEW
    own_words = {path: _name_words(f"{label} {path.stem}" if by_words else path.stem) for path, label in labels.items()}
    uses = Counter(word for own in own_words.values() for word in own)
    stems = {path.stem.casefold() for path in labels}
    families: dict[object, list[Path]] = defaultdict(list)
    for path, own in own_words.items():
        marks = frozenset(word for word in own if len(labels) <= _FEW or uses[word] > 4 or is_mask_word(word))
        stem = path.stem.casefold()
        cuts = (cut for cut in range(1, len(stem)) if not stem[cut - 1 : cut + 1].isdecimal())
        extends = any(stem[:cut] in stems or stem[cut:] in stems for cut in cuts)
        families[len(path.parts) if by_words else path.parent, path.suffix.lower(), marks, extends].append(path)
    return list(families.values())


def _hint(path: Path, label: str, everywhere: Collection[str]) -> str:
    """What the name says, or else the nearest folder that says anything: mask, preview (of one), photo, or nothing."""
    for part in (path.stem, *reversed(Path(label).parts)):
        own = [word for word in words(part) if word not in everywhere]
        if any(map(is_mask_word, own)):
            return "preview" if _PREVIEW_WORDS.intersection(own) else "mask"
        if part != path.stem and any(map(is_photo_word, own)):
            return "photo"
    return "photo" if any(is_photo_word(word) and word not in everywhere for word in words(path.stem)) else ""


def _looks(family: list[Path], hint: str) -> list[tuple[Look, list[Path]]]:
    """The family as one, unless its files disagree."""
    if hint == "preview":
        return [(Look.NAMED_MASK, family)]
    named = hint == "mask"
    places = sorted({(len(family) - 1) * part // (_FILES_LOOKED_AT - 1) for part in range(_FILES_LOOKED_AT)})
    seen = {look for place in places if (look := look_of(family[place], named)) is not None}
    if seen == {Look.DAMAGED} or (not seen and hint == "photo"):
        return [(Look.PHOTO, family)]
    seen.discard(Look.DAMAGED)
    if Look.PHOTO in seen and len(seen) > 1:
        groups: dict[Look, list[Path]] = defaultdict(list)
        for path in family:
            groups[max(look_of(path, named) or Look.PHOTO, Look.PHOTO)].append(path)
        return list(groups.items())
    look = min(seen, default=Look.NAMED_MASK if named else Look.CODED)
    return [(min(look, Look.FLAT_COLOUR) if hint == "photo" and look < Look.CODED else look, family)]


def _looks_of_families(
    families: list[list[Path]], labels: Mapping[Path, str], all_named: bool
) -> list[tuple[Look, list[Path]]]:
    """The files in groups that look alike. A file's label is its folder, from the one that the user gave."""
    firsts = [set(words(f"{labels[family[0]]} {family[0].stem}")) for family in families]
    everywhere = set.intersection(*firsts) if firsts else set()

    def looks(family: list[Path]) -> list[tuple[Look, list[Path]]]:
        return _looks(family, "mask" if all_named else _hint(family[0], labels[family[0]], everywhere))

    return [group for groups in in_parallel(looks, families) for group in groups]


def photos_among_masks(labels: Mapping[Path, str]) -> set[Path]:
    """Of files that the user called masks, those that look like photos."""
    groups = _looks_of_families(_families(labels), labels, all_named=True)
    return {path for look, paths in groups if look == Look.PHOTO for path in paths}


def masks_among(labels: Mapping[Path, str]) -> set[Path]:
    """The files that look like masks, and either say so or belong to files that look more like photos."""
    families = _families(labels)
    if len(families) < 2:
        return set()
    groups = _looks_of_families(families, labels, all_named=False)
    photos: list[Path] = []
    masks: set[Path] = set()
    for look in Look:
        own = [paths for group_look, paths in groups if group_look == look]
        candidates = [Candidate.of(path) for paths in own for path in paths]
        linked = {link.mask.file for link in link_masks(photos, candidates)} if photos and candidates else set()
        if len(linked) == 1 and look < Look.CODED and not any(each == Look.PHOTO for each, _ in groups):
            linked = set()  # one piece of artwork in two colourings
        for paths in own:
            paired = linked.intersection(paths)
            whole_kind = 2 * len(paired) >= min(len(paths), len(photos)) or look == Look.NAMED_MASK
            masks.update(paths if photos and whole_kind else paired)
        photos += [path for paths in own for path in paths if path not in masks]
    return masks
