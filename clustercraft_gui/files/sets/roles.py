"""Tells masks from photos by their content, looking at only a few files of each kind."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

import numpy as np
from PIL import Image, JpegImagePlugin

from ...core.errors import FileError
from ...core.parallel import in_parallel
from ...core.snapping import NotAMaskError
from ..images.decoded import Decoded, Samples
from ..images.picture import decode_image
from ..truth.mask_images import CUT_OUT, from_image
from .names import is_mask_word, is_photo_word, plain, tokens
from .pairing import Candidate, link_masks

_SAMPLED_PIXELS = 1 << 19
_FILES_LOOKED_AT = 3
_BUSY_JPEG = 0.12  # bytes for each pixel, which no large mask needs


class Look(IntEnum):
    """From surely a photo to surely a mask. Flat artwork looks like a mask too, until it has a photo to go with."""

    DAMAGED = -1  # taken for what its kind is, and else for a photo, so that it is reported
    PHOTO = 0
    FLAT_COLOUR = 1
    FLAT_GREY = 2  # or with a palette
    NAMED_MASK = 3


def _is_busy_jpeg(path: Path) -> bool:
    """Spares decoding the large photos of a camera."""
    if path.suffix.lower() not in (".jpg", ".jpeg"):
        return False
    try:
        with JpegImagePlugin.JpegImageFile(path) as image:
            pixels = image.width * image.height
    except (SyntaxError, OSError, ValueError):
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
    except (FileError, OSError):
        return None if named else Look.DAMAGED
    try:
        values = from_image(decoded).values
    except NotAMaskError:
        # A soft matte is no photo, though it cannot be scored either.
        return Look.NAMED_MASK if named and grey and equal > 0.5 else Look.PHOTO
    except FileError:
        return Look.PHOTO
    if any(value.value == CUT_OUT for value in values):
        return Look.NAMED_MASK if named else Look.PHOTO
    if equal < 0.5 and not (named and decoded.lossy):
        return Look.PHOTO  # so dim or plain that its noise passes for a few classes
    if len(values) == 1:
        return None
    return Look.NAMED_MASK if named else Look.FLAT_GREY if grey else Look.FLAT_COLOUR


def _name_words(path: Path) -> set[str]:
    """Without numbers, and without codes such as `3fa9c1` that differ from file to file."""
    words = (word for word in re.split(r"[\W_]+", plain(path.stem).casefold()) if len(tokens(word)) <= 3)
    return {token for word in words for token in tokens(word) if not token.isdecimal()}


def _families(labels: Mapping[Path, str]) -> list[list[Path]]:
    """Files of one kind: with the same folder name, extension and recurring words."""
    words = {path: _name_words(path) for path in labels}
    uses = Counter(word for own in words.values() for word in own)
    stems = {tokens(path.stem) for path in labels}
    families: dict[object, list[Path]] = defaultdict(list)
    for path, own in words.items():
        marks = frozenset(word for word in own if len(labels) <= 20 or uses[word] > 4 or is_mask_word(word))
        name = tokens(path.stem)
        extends = any(name[:length] in stems or name[length:] in stems for length in range(1, len(name)))
        families[path.parent, path.suffix.lower(), marks, extends].append(path)
    return list(families.values())


def _looks(family: list[Path], label: str) -> list[tuple[Look, list[Path]]]:
    """The family as one, unless its files disagree."""
    words = (*tokens(label), *tokens(family[0].stem))
    named = any(map(is_mask_word, words))
    places = sorted({(len(family) - 1) * part // (_FILES_LOOKED_AT - 1) for part in range(_FILES_LOOKED_AT)})
    seen = {look for place in places if (look := look_of(family[place], named)) is not None}
    if seen == {Look.DAMAGED} or (not seen and not named and any(map(is_photo_word, words))):
        return [(Look.PHOTO, family)]
    seen.discard(Look.DAMAGED)
    if Look.PHOTO in seen and len(seen) > 1:
        groups: dict[Look, list[Path]] = defaultdict(list)
        for path in family:
            groups[max(look_of(path, named) or Look.PHOTO, Look.PHOTO)].append(path)
        return list(groups.items())
    return [(min(seen, default=Look.NAMED_MASK if named else Look.FLAT_GREY), family)]


def looks_of(labels: Mapping[Path, str]) -> list[tuple[Look, list[Path]]]:
    """The files in groups that look alike. A file's label is its folder, from the one that the user gave."""
    families = _families(labels)
    return [group for groups in in_parallel(lambda own: _looks(own, labels[own[0]]), families) for group in groups]


def masks_among(labels: Mapping[Path, str]) -> set[Path]:
    """The files that look like masks, and either say so or belong to files that look more like photos."""
    if len(_families(labels)) < 2:
        return set()
    groups = looks_of(labels)
    photos: list[Path] = []
    masks: set[Path] = set()
    for look in Look:
        own = [paths for group_look, paths in groups if group_look == look]
        candidates = [Candidate.of(path) for paths in own for path in paths]
        linked = {link.mask.file for link in link_masks(photos, candidates)} if photos and candidates else set()
        for paths in own:
            paired = linked.intersection(paths)
            whole_kind = 2 * len(paired) >= min(len(paths), len(photos)) or look == Look.NAMED_MASK
            masks.update(paths if photos and whole_kind else paired)
        photos += [path for paths in own for path in paths if path not in masks]
    return masks
