"""Finds the photo that each mask belongs to, from the naming of the whole set.

A mask's name holds its photo's name, or the part of it that the other photos do not share. What is left
around it is the mask's *affix*. The affixes that many masks have decide the doubtful cases.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .names import Tokens, folder_words, is_mask_word, is_photo_word, own_parts, shape, tokens, unpadded

_Affix = tuple[Tokens, Tokens]
_COMMON_AFFIXES = 16


@dataclass(frozen=True)
class Candidate:
    """A mask, or one image's entry in a COCO file."""

    file: Path
    folder: Path
    stem: str
    is_entry: bool = False

    @classmethod
    def of(cls, file: Path) -> "Candidate":
        return cls(file, file.parent, file.stem)


@dataclass(frozen=True)
class Link:
    mask: Candidate
    photo: Path
    span: tuple[int, int]  # the tokens of the mask's name that name the photo
    whole: bool = True  # they are the photo's whole name

    @property
    def affix(self) -> _Affix:
        words = tokens(self.mask.stem)
        return words[: self.span[0]], words[self.span[1] :]


def _is_generic(word: str) -> bool:
    return is_mask_word(word) or is_photo_word(word)


class _Photos:
    """Indexed by name and by the words of their folders, so that a mask finds its photo without a search."""

    def __init__(self, photos: Collection[Path]) -> None:
        self.folders = {photo.parent for photo in photos}
        self._words = {word for folder in self.folders for word in folder_words(folder) if not _is_generic(word)}
        self._index: dict[tuple[bool, Tokens, str], list[Path]] = defaultdict(list)
        self.shared: dict[Path, _Affix] = {}
        self.lengths: set[tuple[bool, int]] = set()
        groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
        for photo in photos:
            groups[photo.parent, photo.suffix.lower()].append(photo)
        everywhere = frozenset.intersection(*map(folder_words, self.folders)) if photos else frozenset()
        self._words -= everywhere
        for (folder, _), group in groups.items():
            names, places = [tokens(photo.stem) for photo in group], ["", *(folder_words(folder) & self._words)]
            for photo, name, part in zip(group, names, own_parts(names), strict=True):
                self.shared[photo] = name[: part.start], name[part.stop :]
                for whole, key in ((True, name), (True, tokens(photo.name)), (False, unpadded(name[part]))):
                    self.lengths.add((whole, len(key)))
                    for place in places:
                        self._index[whole, key, place].append(photo)

    def named(self, key: Tokens, whole: bool, mask_folder: Path) -> list[Path]:
        """A mask whose path names a folder of photos, such as `train`, serves that folder alone."""
        if (whole, key, "") not in self._index:
            return []
        places = folder_words(mask_folder) & self._words
        photos = min((self._index.get((whole, key, place), []) for place in ("", *places)), key=len)
        return [photo for photo in photos if places <= folder_words(photo.parent)]


def _nearest(photos: Sequence[Path], mask: Candidate) -> list[Path]:
    """Of photos with one name, those of the nearest folder; none, where folders are equally near."""
    distances = {photo.parent: len(set(photo.parent.parts) ^ set(mask.folder.parts)) for photo in photos}
    nearest = [folder for folder, distance in distances.items() if distance == min(distances.values())]
    found = [photo for photo in photos if photo.parent == nearest[0]] if len(nearest) == 1 else []
    if len({photo.stem for photo in found}) > 1:
        # `a-1` and `a_1` have the same words, so only the exact spelling can tell.
        return [photo for photo in found if photo.stem in mask.stem]
    return found


def _contradicts(link: Link, shared: _Affix) -> bool:
    """Whether the mask has other numbers in place of those that all photos share: `day2_a` is not `day1_a`."""
    (before, after), (start, end) = link.affix, shared
    pairs = (start, before[-len(start) :]), (end, after[: len(end)])
    return any(own and shape(own) == shape(other) and unpadded(own) != unpadded(other) for own, other in pairs)


def _readings(mask: Candidate, photos: _Photos) -> Iterator[Link]:
    words = tokens(mask.stem)
    if mask.is_entry:
        yield from (
            Link(mask, photo, (0, len(words))) for photo in _nearest(photos.named(words, True, mask.folder), mask)
        )
        return
    for whole, length in photos.lengths:
        for start in range(len(words) - length + 1 if length or not words else 0):
            key = words[start : start + length]
            named = photos.named(key if whole else unpadded(key), whole, mask.folder)
            for photo in _nearest(named, mask) if named else ():
                link = Link(mask, photo, (start, start + length), whole)
                if whole or not _contradicts(link, photos.shared[photo]):
                    yield link


def _shapes(affix: _Affix) -> _Affix:
    return shape(affix[0]), shape(affix[1])


def _fits(affix: _Affix, name: Tokens) -> bool:
    before, after = affix
    return len(before) + len(after) < len(name) and (name[: len(before)], name[len(name) - len(after) :]) == affix


def _is_of_absent_photo(link: Link, support: int, common: Sequence[tuple[_Affix, bool, int]]) -> bool:
    """`a_2_mask` is not a mask of `a`, where the other masks just end in `_mask`."""
    before, after = own = _shapes(link.affix)
    if all(map(_is_generic, before + after)) and link.whole:
        return False
    if support == 1 and (after[:1] == ("#",) or before[-1:] == ("#",)):
        return True
    name = shape(tokens(link.mask.stem))
    return any(
        affix != own and _fits(affix, name) and (count >= 2 * support or (whole and not link.whole))
        for affix, whole, count in common
    )


def _by_name(masks: Iterable[Candidate], photos: _Photos) -> list[Link]:
    readings = [found for mask in masks if (found := list(_readings(mask, photos)))]
    supporters: dict[tuple[_Affix, bool], set[Path]] = defaultdict(set)
    for found in readings:
        for link in found:
            supporters[_shapes(link.affix), link.whole].add(link.photo)

    def support(link: Link) -> int:
        return len(supporters[_shapes(link.affix), link.whole])

    def rank(link: Link) -> tuple[bool, int, int, int]:
        return link.whole, link.span[1] - link.span[0], support(link), -link.span[0]

    best: list[Link] = []
    for found in readings:
        top = max(map(rank, found))
        best += [link for link in found if rank(link) == top]
    # Each folder of masks has its own naming.
    used: dict[Path, dict[tuple[_Affix, bool], set[Path]]] = defaultdict(lambda: defaultdict(set))
    for link in best:
        used[link.mask.folder][_shapes(link.affix), link.whole].add(link.photo)
    common = {
        folder: sorted(((*key, len(own)) for key, own in affixes.items()), key=lambda entry: -entry[2])[
            :_COMMON_AFFIXES
        ]
        for folder, affixes in used.items()
    }
    return [link for link in best if not _is_of_absent_photo(link, support(link), common[link.mask.folder])]


def _by_folder(masks: Iterable[Candidate], photos: Collection[Path]) -> list[Link]:
    """Where each photo has a folder to itself, as in `case1/image.png` and `case1/mask.png`."""
    inside: dict[Path, list[Path]] = defaultdict(list)
    for photo in photos:
        for folder in photo.parents[:2]:
            inside[folder].append(photo)
    links = []
    for mask in masks:
        near = inside.get(mask.folder) or inside.get(mask.folder.parent, [])
        if len(near) == 1 and not mask.is_entry:
            links.append(Link(mask, near[0], (0, 0)))
    photos_of_name = Counter(stem for stem, _ in {(link.mask.stem, link.photo) for link in links})
    # With numbers of its own, a name that occurs once is that of some other photo.
    return [
        link
        for link in links
        if photos_of_name[link.mask.stem] > 1
        or all(map(is_mask_word, tokens(link.mask.stem)))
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
    words = {word for word in folder_words(link.mask.folder) - own_words if not _is_generic(word)}
    for folder in link.photo.parents if words else ():
        if link.mask.folder.is_relative_to(folder):
            return
        for word in words:
            for other in subfolders(folder.parent).get(word, ()):
                if folder_words(other) <= own_words | words:
                    yield other / link.photo.relative_to(folder)


def link_masks(photos: Collection[Path], masks: Collection[Candidate]) -> list[Link]:
    """Every mask that belongs to a photo, with that photo. A photo may have several."""
    links = _by_name(masks, _Photos(photos)) or _by_folder(masks, photos)
    files, subfolders = {mask.file for mask in masks}, cache(_subfolders_by_word)
    # With only `images/val` given, `masks/train/1.png` still belongs to the `images/train/1.png` on the disk.
    return [
        link for link in links if not any(path not in files and path.is_file() for path in _namesakes(link, subfolders))
    ]
