"""Finds the photo that each mask belongs to, from the naming of the whole set.

A mask's name holds its photo's name, or the part of it that the other photos do not share. What is left
around it is the mask's *affix*. The affixes that many masks have decide the doubtful cases.
"""

import filecmp
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, cached_property
from itertools import product
from pathlib import Path

from ...core.model.text import shown
from . import names
from .names import Tokens, folder_words, is_generic, shape, tokens, unpadded

_Affix = tuple[Tokens, Tokens]
_COMMON_AFFIXES = 16  # of a folder; rarer ones explain no other mask
_MOST_NAMESAKES = 24  # among more photos of one name, only the folders' words can choose


class Match(IntEnum):
    """How much of a photo's name is in the mask's."""

    SCATTERED = 0  # all but the words that most photos share, with other words between
    PART = 1  # all but the start and end that the photos share
    WHOLE = 2


@dataclass(frozen=True)
class Candidate:
    """A mask, or one image's entry in a COCO file."""

    file: Path
    folder: Path
    stem: str
    is_entry: bool = False

    @classmethod
    def of(cls, file: Path) -> Candidate:
        return cls(file, file.parent, names.plain(file.stem))


@dataclass(frozen=True)
class Link:
    mask: Candidate
    photo: Path
    before: str = ""  # the mask's name around the photo's
    after: str = ""
    match: Match = Match.WHOLE

    @cached_property
    def affix(self) -> _Affix:
        return shape(tokens(self.before)), shape(tokens(self.after))


class _Photos:
    """Indexed by name and by the words of their folders, so that a mask finds its photo without a search."""

    def __init__(self, photos: Collection[Path]) -> None:
        groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
        for photo in photos:
            groups[photo.parent, photo.suffix.lower()].append(photo)
        by_folder = [folder_words(folder) for folder, _ in groups] or [frozenset()]
        telling = frozenset.union(*by_folder) - frozenset.intersection(*by_folder)
        self._places = {word for word in telling if not is_generic(word)}
        self._index: dict[tuple[Match, Tokens, str], list[Path]] = defaultdict(list)
        self.shared: dict[Path, _Affix] = {}
        for (folder, _), group in groups.items():
            stems, places = [tokens(photo.stem) for photo in group], ["", *(folder_words(folder) & self._places)]
            common = names.shared_words(stems)
            for photo, stem, part in zip(group, stems, names.own_parts(stems), strict=True):
                self.shared[photo] = stem[: part.start], stem[part.stop :]
                keys = (
                    (Match.WHOLE, stem),
                    (Match.WHOLE, tokens(photo.name)),
                    (Match.PART, unpadded(stem[part])),
                    (Match.SCATTERED, tuple(word for word in stem if word not in common)),
                )
                for (match, key), place in product(keys, places):
                    self._index[match, key, place].append(photo)
        self.lengths = {match: {len(key) for own, key, _ in self._index if own == match} for match in Match}

    def named(self, key: Tokens, match: Match, mask: Candidate) -> list[Path]:
        """The nearest photos of this name. A mask whose path names a folder of photos serves that folder alone."""
        if not (everywhere := self._index.get((match, key, ""))):
            return []
        places = folder_words(mask.folder) & self._places
        photos = min((self._index.get((match, key, place), []) for place in ("", *places)), key=len)
        if len(photos) > _MOST_NAMESAKES:
            return []
        photos = [photo for photo in photos if places <= folder_words(photo.parent)]
        if not photos and mask.is_entry and len(everywhere) == 1:
            return everywhere  # a COCO file names its photos itself, whatever its own name
        return _nearest(photos, mask) if len(photos) > 1 else photos


def _without_previews(photos: Sequence[Path]) -> Sequence[Path]:
    """Annotation tools save the photo once more, with its mask painted on."""
    return [photo for photo in photos if not names.says_mask(f"{photo.parent.name} {photo.stem}")] or photos


def _nearest(photos: Sequence[Path], mask: Candidate) -> list[Path]:
    """Of photos with one name, those of the nearest folder; none, where folders are equally near."""
    photos = _without_previews(photos)
    distances = {photo.parent: len(set(photo.parent.parts) ^ set(mask.folder.parts)) for photo in photos}
    least = min(distances.values())
    found = [photo for photo in photos if distances[photo.parent] == least]
    if len({photo.parent for photo in found}) > 1:
        return []
    if len({photo.stem for photo in found}) > 1:
        # `a-1` and `a_1` have the same words, so only the exact spelling can tell.
        return [photo for photo in found if photo.stem in mask.stem]
    return found


def _contradicts(link: Link, shared: _Affix) -> bool:
    """Whether the mask has other numbers, or another split, than all photos share: `day2_a` is not `day1_a`."""
    (before, after), (start, end) = (tokens(link.before), tokens(link.after)), shared
    splits = names.SPLITS.intersection(start + end), names.SPLITS.intersection(before + after)
    if all(splits) and splits[0] != splits[1]:
        return True
    pairs = (start, before[-len(start) :]), (end, after[: len(end)])
    return any(own and shape(own) == shape(other) and unpadded(own) != unpadded(other) for own, other in pairs)


def _spans(mask: Candidate, photos: _Photos, match: Match, joint: int = 0) -> Iterator[Link]:
    """Every run of words in the mask's name that names a photo. `joint` parts a word in two."""
    stem = mask.stem
    ends = [found.span() for found in names.find_tokens(stem[:joint])]
    ends += [(joint + found.start(), joint + found.end()) for found in names.find_tokens(stem[joint:])]
    words = tuple(stem[start:stop].casefold() for start, stop in ends)
    for length in photos.lengths[match] - {0}:
        for first in range(len(words) - length + 1):
            key = words[first : first + length]
            for photo in photos.named(key if match == Match.WHOLE else unpadded(key), match, mask):
                link = Link(mask, photo, stem[: ends[first][0]], stem[ends[first + length - 1][1] :], match)
                if match == Match.WHOLE or not _contradicts(link, photos.shared[photo]):
                    yield link


def _readings(mask: Candidate, photos: _Photos, ends: tuple[int, int], common: frozenset[str]) -> list[Link]:
    """The links of the surest kind that a mask has. `ends` and `common` are what its folder's masks share."""
    name = tokens(mask.stem)
    if mask.is_entry or not name:
        return [Link(mask, photo) for photo in photos.named(name, Match.WHOLE, mask)]
    if links := list(_spans(mask, photos, Match.WHOLE)):
        return links
    if links := [link for joint in names.joints(mask.stem, ends) for link in _spans(mask, photos, Match.WHOLE, joint)]:
        return links
    # A folder of masks for each photo, as in `masks/p1/leaf.png`
    outer = replace(mask, folder=mask.folder.parent, stem=f"{mask.folder.name}/{mask.stem}")
    if found := photos.named(tokens(mask.folder.name), Match.WHOLE, outer):
        return [Link(outer, photo, "", f"/{mask.stem}") for photo in found]
    if links := list(_spans(mask, photos, Match.PART)):
        return links
    own = tuple(word for word in name if word not in common)
    found = photos.named(own, Match.SCATTERED, mask) if any(not word.isdecimal() for word in own) else []
    return [Link(mask, photo, match=Match.SCATTERED) for photo in found]


def _fits(affix: _Affix, name: Tokens) -> bool:
    before, after = affix
    return len(before) + len(after) < len(name) and (name[: len(before)], name[len(name) - len(after) :]) == affix


def _is_of_absent_photo(link: Link, support: int, common: Sequence[tuple[_Affix, Match, int]]) -> bool:
    """Whether more of the mask's name belongs to a photo's than the link supposes. `support` is its affix's photos."""
    before, after = link.affix
    if link.match == Match.WHOLE and all(map(is_generic, before + after)):
        return False
    if support == 1 and (after[:1] == ("#",) or before[-1:] == ("#",)):
        return True  # `a_2_mask` is of `a_2`, unless other photos have numbered masks too
    # `a_old_mask` is of `a_old`, where most masks just end in `_mask`.
    name = shape(tokens(link.mask.stem))
    return any(
        affix != link.affix and _fits(affix, name) and (count >= 2 * support or match > link.match)
        for affix, match, count in common
        if match != Match.SCATTERED and link.match != Match.SCATTERED
    )


def _supporters(links: Iterable[Link]) -> Counter[tuple[_Affix, Match]]:
    return Counter((affix, match) for affix, match, _ in {(link.affix, link.match, link.photo) for link in links})


def _by_name(masks: Iterable[Candidate], photos: _Photos) -> list[Link]:
    groups: dict[tuple[Path, str], list[Candidate]] = defaultdict(list)
    for mask in masks:
        groups[mask.folder, mask.file.suffix.lower()].append(mask)
    readings = []
    for group in groups.values():
        stems = [mask.stem for mask in group]
        ends, common = names.shared_ends(stems), names.shared_words(list(map(tokens, stems)))
        readings += [_readings(mask, photos, ends, common) for mask in group]
    support = _supporters(link for found in readings for link in found)

    def rank(link: Link) -> tuple[int, int, int]:
        """The most of the name, then the commonest affix, then the earliest place."""
        return -sum(map(len, link.affix)), support[link.affix, link.match], -len(link.before)

    # Each folder of masks has its own naming.
    by_folder: dict[Path, list[Link]] = defaultdict(list)
    for found in filter(None, readings):
        top = max(map(rank, found))
        by_folder[found[0].mask.folder] += [link for link in found if rank(link) == top]
    kept = []
    for links in by_folder.values():
        usual = [(*key, count) for key, count in _supporters(links).most_common(_COMMON_AFFIXES)]
        kept += [link for link in links if not _is_of_absent_photo(link, support[link.affix, link.match], usual)]
    return kept


def _by_folder(masks: Iterable[Candidate], photos: Collection[Path]) -> list[Link]:
    """Where each photo has a folder to itself, as in `case1/image.png` and `case1/mask.png`."""
    inside: dict[Path, list[Path]] = defaultdict(list)
    for photo in photos:
        for folder in photo.parents[:2]:
            inside[folder].append(photo)
    alone = {folder: own[0] for folder, found in inside.items() if len(own := _without_previews(found)) == 1}
    links = []
    for mask in masks:
        home = mask.folder if mask.folder in inside else mask.folder.parent
        if home in alone and not mask.is_entry:
            links.append(Link(mask, alone[home], after=mask.stem))
    photos_of_name = Counter(stem for stem, _ in {(link.mask.stem, link.photo) for link in links})
    # A name that occurs once, and is more than "mask", is that of some other photo.
    return [
        link
        for link in links
        if photos_of_name[link.mask.stem] > 1
        or all(map(names.is_mask_word, tokens(link.mask.stem)))
        or (link.mask.folder != link.photo.parent and link.photo.stem == link.photo.parent.parent.name)
    ]


def _subfolders_by_word(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    with suppress(OSError):
        for subfolder in filter(Path.is_dir, folder.iterdir()):
            for word in folder_words(Path(subfolder.name)):
                found[word].append(subfolder)
    return found


def _namesakes(link: Link, subfolders: Callable[[Path], dict[str, list[Path]]]) -> Iterator[Path]:
    """Where a photo of this name would lie nearer to the mask: in `train_images`, for `train_masks`."""
    own_words = folder_words(link.photo.parent)
    words = {word for word in folder_words(link.mask.folder) - own_words if not is_generic(word)}
    for folder in link.photo.parents if words else ():
        if link.mask.folder.is_relative_to(folder):
            return
        for word in words:
            for other in subfolders(folder.parent).get(word, ()):
                if folder_words(other) <= own_words | words:
                    path = other / link.photo.relative_to(folder)
                    yield path
                    if path.parent != link.mask.folder:
                        yield from (path.with_suffix(suffix) for suffix in (".jpg", ".png", ".tif"))


def _is_other_photo(path: Path, photo: Path) -> bool:
    """Annotation tools keep a copy of the photo beside their files."""
    with suppress(OSError):
        return path.is_file() and not (path.with_suffix(".json").exists() and filecmp.cmp(path, photo, shallow=False))
    return False


def link_masks(photos: Collection[Path], masks: Collection[Candidate]) -> list[Link]:
    """Every mask that belongs to a photo, with that photo. A photo may have several."""
    links = _by_name(masks, _Photos(photos)) or _by_folder(masks, photos)
    files, subfolders = {mask.file for mask in masks}, cache(_subfolders_by_word)
    # With only `images/val` given, `masks/train/1.png` still belongs to the `images/train/1.png` on the disk.
    return [
        link
        for link in links
        if not any(path not in files and _is_other_photo(path, link.photo) for path in _namesakes(link, subfolders))
    ]


def doubtful_example(links: Iterable[Link]) -> str:
    """A note on a pair whose names agree only in part, and differ in words that may mean something."""
    for link in links:
        own, other = set(tokens(link.photo.stem)), set(tokens(link.mask.stem))
        if all(any(not (is_generic(word) or word.isdecimal()) for word in only) for only in (own - other, other - own)):
            return f"masks are paired by part of their names, as {shown(link.mask.file)} with {shown(link.photo)}"
    return ""
