"""Where photos have several masks each, works out whether those are classes, copies of each other, or rivals."""

import glob
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from ...core.labels.counting import cross_count
from ...core.model.recipe import TruthRules
from ...core.runtime.arrays import Raster
from ...core.runtime.errors import FileError
from ...core.scoring.meaning import truth_classes
from ..images.reading import read_picture
from ..truth.reading import ClassMasks, MaskSource, try_truth
from .image_set import MaskSet
from .names import Tokens, folder_words, is_generic, spelled_words
from .pairing import Link, Match

_PHOTOS_COMPARED, _PHOTOS_TRIED = 6, 24
_CLASS_WORDS = ("class", "cls", "c", "category")
# These say who drew a mask, or where to look, and not what is in it.
_RATER_WORDS = ("expert", "rater", "observer", "annotator")
_NO_CLASS_WORDS = (*_RATER_WORDS, "roi", "fov", "fine", "coarse")


@dataclass(frozen=True, eq=False)
class _Kind:
    """Masks with the same affix, in folders of the same name."""

    words: Tokens  # of the folder and the affix, as the files spell them
    links: dict[Path, Link]  # by photo


def _kinds(links: Sequence[Link]) -> list[_Kind]:
    grouped: dict[tuple[Tokens, str], dict[Path, Link]] = defaultdict(dict)
    # A mask whose path shares more with its photo's comes later, and so wins.
    for link in sorted(links, key=lambda link: len(folder_words(link.mask.folder) & folder_words(link.photo.parent))):
        own_folders = folder_words(link.mask.folder) - folder_words(link.photo.parent)
        key = (*sorted(own_folders), *spelled_words(f"{link.before} {link.after}"))
        grouped[key, link.mask.file.suffix.lower()][link.photo] = link
    return [_Kind(words, own) for (words, _), own in sorted(grouped.items())]


class _Samples:
    """Each kind's masks of a few photos, as rasters with 0 for the background and a number for each class."""

    def __init__(self, kinds: Sequence[_Kind]) -> None:
        counts: dict[Path, list[_Kind]] = defaultdict(list)
        for kind in kinds:
            for photo in kind.links:
                counts[photo].append(kind)
        self.unreadable: set[_Kind] = set()
        self.rasters: dict[_Kind, dict[Path, Raster]] = defaultdict(dict)
        # Photos with several masks first, and from all over the set.
        photos = sorted(counts)
        spread = sorted(range(len(photos)), key=lambda place: (-min(2, len(counts[photos[place]])), place * 0.618 % 1))
        compared = 0
        for photo in (photos[place] for place in spread[:_PHOTOS_TRIED]):
            if compared < _PHOTOS_COMPARED:
                self._add(photo, counts[photo][:32])
                compared += any(own[photo].any() for own in self.rasters.values() if photo in own)

    def _add(self, photo: Path, kinds: Sequence[_Kind]) -> None:
        """A file that cannot be read is reported later, when its photo is measured."""
        with suppress(FileError):
            picture = read_picture(photo)
            for kind in kinds:
                if truth := try_truth(kind.links[photo].mask.file, picture)[0]:
                    numbers = np.zeros(256, np.uint8)
                    for number, each in enumerate(truth_classes(truth.values, TruthRules()), 1):
                        numbers[list(each.members)] = number if each.is_object else 0
                    self.rasters[kind][photo] = numbers[truth.raster]
                else:
                    self.unreadable.add(kind)

    def is_binary(self, kind: _Kind) -> bool:
        return all(((raster == 0) | (raster == raster.max())).all() for raster in self.rasters[kind].values())

    def is_dots(self, kind: _Kind) -> bool:
        """Points that mark where objects are, and nothing of their extent."""
        inside = [raster > 0 for raster in self.rasters[kind].values()]
        pixels = sum(np.count_nonzero(each) for each in inside)
        return bool(sum(np.count_nonzero(each[1:] & each[:-1]) for each in inside) < 0.1 * pixels)

    def agreement(self, first: _Kind, second: _Kind) -> float:
        """Of the pixels that either calls an object, the share in classes that correspond."""
        same = either = 0
        for photo in self.rasters[first].keys() & self.rasters[second].keys():
            table = cross_count(self.rasters[first][photo], self.rasters[second][photo], None)
            same += int(min(table[1:, 1:].max(axis=0).sum(), table[1:, 1:].max(axis=1).sum()))
            either += table.sum() - table[0, 0]
        return same / either if either else 0.0


def _class_names(kinds: Sequence[_Kind]) -> list[str] | None:
    """What sets each kind apart, where that can be the name of a class. Counters are no part of it."""
    everywhere = set.intersection(*({word.casefold() for word in kind.words} for kind in kinds))

    def own_words(kind: _Kind) -> list[str]:
        return [word for word in kind.words if word.casefold() not in everywhere]

    def is_name(word: str) -> bool:
        return not (word.isdecimal() or is_generic(word.casefold()) or word.casefold() in _NO_CLASS_WORDS)

    if any(word.casefold().startswith(_RATER_WORDS) for kind in kinds for word in kind.words):
        return None
    if all(word.isdecimal() for kind in kinds for word in own_words(kind)):
        if everywhere.intersection(_CLASS_WORDS):
            return [" ".join(["class", *own_words(kind)]) for kind in kinds]
        names = [word for word in kinds[0].words if is_name(word)]
        return [names[-1] if names else "object"] * len(kinds)
    names = [" ".join(filter(is_name, own_words(kind))) for kind in kinds]
    return names if all(names) else None


def _pattern(kind: _Kind, others: Sequence[_Kind]) -> Path:
    files = {link.mask.file for link in kind.links.values()}
    link = next(iter(kind.links.values()))
    if link.mask.is_entry and len(files) == 1:
        return link.mask.file
    folders = {each.mask.file.parent if each.mask.is_entry else each.mask.folder for each in kind.links.values()}
    alone = not any(
        each.mask.file.parent in folders or each.mask.folder in folders
        for other in others
        for each in other.links.values()
    )
    if len(folders) == 1 and alone:
        return next(iter(folders))
    levels = zip(*(folder.parts for folder in folders), strict=False)
    folder = Path(*(glob.escape(level[0]) if len(set(level)) == 1 else "*" for level in levels))
    name = link.mask.file.name
    if link.mask.is_entry or link.after == link.mask.stem:
        return folder / glob.escape(name)
    if link.match == Match.SCATTERED:
        return folder / f"*{link.mask.file.suffix}"
    return folder / f"{glob.escape(link.before)}*{glob.escape(link.after + link.mask.file.suffix)}"


def _masks(kinds: Sequence[_Kind]) -> dict[Path, MaskSource]:
    return {photo: link.mask.file for kind in reversed(kinds) for photo, link in kind.links.items()}


def _overlap(kinds: Sequence[_Kind]) -> bool:
    return sum(len(kind.links) for kind in kinds) > len({photo for kind in kinds for photo in kind.links})


def _folder_name(kind: _Kind) -> str:
    return next(iter(kind.links.values())).mask.folder.name.casefold()


def _as_classes(kinds: Sequence[_Kind], names: Sequence[str]) -> dict[Path, MaskSource]:
    files: dict[Path, list[tuple[str, Path]]] = defaultdict(list)
    for name, kind in zip(names, kinds, strict=True):
        for photo, link in kind.links.items():
            files[photo].append((name, link.mask.file))
    return {photo: ClassMasks(tuple(own)) for photo, own in files.items()}


def choose_masks(links: Sequence[Link]) -> tuple[dict[Path, MaskSource], tuple[MaskSet, ...]]:
    """Each photo's mask or else, where only the user can say, the rival sets."""
    kinds = _kinds(links)
    # A VOC export has classes, objects and previews.
    if voc := [kind for kind in kinds if _folder_name(kind) in ("segmentationclass", "segmentationclasspng")]:
        kinds = [kind for kind in kinds if kind in voc or not _folder_name(kind).startswith("segmentation")]
    names = _class_names(kinds) if len(kinds) > 1 else None
    # With one mask for each photo, a word that differs within a folder is still a class: `p1_leaf`, `p2_rust`.
    in_one_folder = len(set(map(_folder_name, kinds))) == 1
    if not _overlap(kinds) and not (names and len(set(names)) > 1 and in_one_folder):
        return _masks(kinds), ()
    samples = _Samples(kinds)
    compared = [kind for kind in kinds if samples.rasters[kind]]
    are_images = not any(link.mask.file.suffix.lower() == ".json" for link in links)
    alike = any(samples.agreement(*pair) > 0.5 for pair in combinations(compared, 2))
    if names and are_images and not alike and all(map(samples.is_binary, compared)):
        return _as_classes(kinds, names), ()
    kinds = [kind for kind in kinds if kind in compared or kind not in samples.unreadable] or kinds
    distinct: list[_Kind] = []
    for kind in sorted(
        [kind for kind in kinds if not samples.is_dots(kind)] or kinds, key=lambda kind: -len(kind.links)
    ):
        if not any(kind in compared and samples.agreement(kind, kept) > 0.98 for kept in distinct):
            distinct.append(kind)
    if not _overlap(distinct):
        return _masks(distinct), ()
    return {}, tuple(
        MaskSet(_pattern(kind, [other for other in kinds if other is not kind]), _masks([kind])) for kind in distinct
    )
