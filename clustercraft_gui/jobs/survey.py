"""Finds what is decided once for a whole set: the scale of its deep data, and the values of its masks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..core.model.recipe import Levels, TruthRules
from ..core.runtime.errors import FileError
from ..core.runtime.parallel import in_parallel, spread
from ..core.runtime.progress import counting
from ..core.scoring.ground_truth import GroundTruth, TruthValue, ValueSet
from ..core.scoring.meaning import belies, settled_rules, truth_classes
from ..files.images.levels import widest
from ..files.images.reading import own_levels, read_picture
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import MaskSource, read_truth

_MOST_MASKS = 200  # spread over the set; more would hardly change a vote


def shared_levels(images: Sequence[Path]) -> Levels | None:
    return widest(in_parallel(counting(own_levels, "Finding the scale of the set", len(images)), images))


@dataclass(frozen=True, eq=False)
class Survey:
    """Lets one image of a set be shown as a batch would measure it."""

    images: tuple[Path, ...] = ()
    levels: Levels | None = None
    values: dict[tuple[Path, MaskSource], tuple[TruthValue, ...]] = field(default_factory=dict)

    @cached_property
    def covered(self) -> frozenset[Path]:
        """The images, for a look-up that every move of a slider makes."""
        return frozenset(self.images)

    def adopt(self, image: Path | None, truth: GroundTruth) -> GroundTruth:
        """An image's own ground truth, with the values of all the set's masks."""
        truth = truth.alone or truth
        others = [values for (photo, _), values in self.values.items() if photo != image]
        return ValueSet([*others, truth.values]).adopt(truth) if others else truth

    def still_true_of(self, found: ImageSet) -> Survey:
        """Without what images or masks that have changed since may have outdated."""
        if self.images != found.images:
            return Survey()
        return replace(
            self, values={pair: own for pair, own in self.values.items() if found.masks.get(pair[0]) == pair[1]}
        )

    def belies(self, rules: TruthRules) -> bool:
        """Whether the rules were made for other masks: these have another background, or none of their objects."""
        values = ValueSet(self.values.values()).values
        objects = [*rules.keep, *(text for merge in rules.merge for text in merge.values)]
        has_any = any(value.answers_to(text) for value in values for text in objects)
        return bool(values) and (belies(values, rules) or (bool(objects) and not has_any))

    def settle(self, rules: TruthRules) -> TruthRules:
        """Rules under which a few of the masks mean what all do."""
        return settled_rules(truth_classes(ValueSet(self.values.values()).values, rules)) if self.values else rules


def survey(found: ImageSet, earlier: Survey) -> Survey:
    """Reads again only what `earlier` does not know."""

    def values_of(pair: tuple[Path, MaskSource]) -> tuple[TruthValue, ...]:
        try:
            return earlier.values.get(pair) or read_truth(pair[1], read_picture(pair[0])).values
        except FileError:
            return ()  # it is reported when its image is opened

    pairs = [(image, found.masks[image]) for image in found.images if image in found.masks]
    pairs = list(spread(pairs, _MOST_MASKS))
    values = in_parallel(counting(values_of, "Comparing the masks", len(pairs)), pairs)
    levels = earlier.levels if earlier.images == found.images else shared_levels(found.images)
    return Survey(found.images, levels, {pair: own for pair, own in zip(pairs, values, strict=True) if own})
