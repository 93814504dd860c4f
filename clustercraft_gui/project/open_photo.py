"""The photo in view, read once and kept while the recipe changes."""

from collections.abc import Callable
from pathlib import Path

from ..core.kmeans.run import Step
from ..core.model.picture import Picture
from ..core.model.recipe import Levels
from ..core.runtime.memo import Memo
from ..core.scoring.ground_truth import GroundTruth
from ..files.images.reading import read_picture
from ..files.projects.contents import Contents
from ..files.truth.own_masks import truth_of
from ..files.truth.reading import MaskSource, try_truth
from ..jobs.segment.result import Result, derive
from ..jobs.segment.source import Source
from ..jobs.survey import Survey


class OpenPhoto:
    """Its methods are slow when first called, and may be called from any thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._drafted: Memo[GroundTruth] = Memo()
        self._picture: Memo[Picture] = Memo()
        self._source: Memo[Source] = Memo()
        self._read: Memo[tuple[GroundTruth | None, str]] = Memo()
        self._in_set: Memo[GroundTruth] = Memo()

    def picture(self, levels: Levels | None = None) -> Picture:
        """`levels` spare deep data a second scaling, if this is the first call."""
        return self._picture.get(None, lambda: read_picture(self.path, levels))

    def source(self, contents: Contents, survey: Survey) -> Source:
        picture = self.picture(contents.recipe.levels or survey.levels)
        levels, region = survey.levels if picture.is_deep else None, contents.album.by_path[self.path].region
        return self._source.get((levels, region), lambda: Source(picture, levels, region))

    def ground_truth(self, mask: MaskSource | None) -> tuple[GroundTruth | None, str]:
        """As the mask was read; or None, and why it cannot be used."""
        return self._read.get(mask, lambda: try_truth(mask, self.picture()))

    def set_ground_truth(self, mask: MaskSource, truth: GroundTruth) -> None:
        """For a mask that has just been read, and may have changed on disk."""
        self._read = Memo()
        self._read.get(mask, lambda: (truth, ""))

    def result(self, contents: Contents, survey: Survey, on_step: Callable[[Step], object] | None = None) -> Result:
        """The photo as a batch would measure it: with the levels of its set, and its mask read as the set's are."""
        source, photo = self.source(contents, survey), contents.album.by_path[self.path]
        alone, _ = self.ground_truth(photo.mask)
        truth = self._in_set.get((alone, survey), lambda: survey.adopt(self.path, alone)) if alone else None
        if (draft := photo.draft) and draft.drawing.fits(source.picture.width, source.picture.height):
            truth = self._drafted.get(draft, lambda: truth_of(draft, source.picture))
        return derive(source, contents.recipe, truth, on_step, photo.painting)
