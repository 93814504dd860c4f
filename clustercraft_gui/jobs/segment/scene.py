"""The pixels of a picture that count, as one lens describes them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.lenses.bands import BandFeatures
from ...core.lenses.content import content_features
from ...core.lenses.learned.evidence import evidence_picture
from ...core.lenses.learned.inputs import BandInputs, Inputs, photo_inputs
from ...core.lenses.lens import Features, fit_axes
from ...core.lenses.patches import PatchFeatures
from ...core.lenses.texture import texture_features
from ...core.model.axes import Axes
from ...core.model.band_numbers import named_bands
from ...core.model.bands import Bands
from ...core.model.picture import Picture
from ...core.model.region import Region
from ...core.model.settings import Lens
from ...core.runtime.arrays import Flags, Pixels, in_both
from ...core.runtime.errors import FileError
from ...files.content_model import load_network
from ...files.images.reading import LEFT_OUT_NOTE, left_out_note


@dataclass(frozen=True, eq=False)
class Scene:
    picture: Picture
    region: Region | None
    lens: Lens
    chosen_bands: tuple[int, ...]  # none for all

    @cached_property
    def _bands(self) -> Bands:
        """An ordinary photo has three."""
        return self.picture.bands or Bands(self.picture.pixels, (1, 2, 3), present=self.picture.opaque)

    @cached_property
    def _counted_bands(self) -> list[int]:
        numbers = self._bands.not_empty(self.chosen_bands or self._bands.numbers)
        if not numbers:
            raise FileError("The chosen bands have no data.")
        return numbers

    @cached_property
    def _with_data(self) -> Flags | None:
        return self._bands.with_data(self._counted_bands) if self.lens == "bands" else self.picture.opaque

    @cached_property
    def valid(self) -> Flags | None:
        """None where all pixels count."""
        picture, region = self.picture, self.region
        if region and (region.width, region.height) != (picture.width, picture.height):
            raise FileError(
                f"The image is {picture.width} × {picture.height} pixels, "
                f"but the region was drawn on {region.width} × {region.height}; clear the region to use it."
            )
        if self._with_data is not None and not self._with_data.any():
            raise FileError("No pixel has data in all of the bands; choose fewer.")
        valid = in_both(region.inside(), self._with_data) if region else self._with_data
        if valid is not None and not valid.any():
            raise FileError("The region leaves no pixels to segment.")
        return valid

    @cached_property
    def features(self) -> Features:
        """Of any lens but colour."""
        if self.lens == "bands":
            return BandFeatures(self._bands, self._counted_bands, self.valid)
        if self.lens == "texture":
            return texture_features(self.picture.pixels, self.valid)
        return content_features(self.picture.pixels, self.valid, load_network())

    @cached_property
    def inputs(self) -> Inputs:
        """What a classifier is told, under any lens but colour."""
        pixels, opaque = self.picture.pixels, self.picture.opaque
        if self.lens == "bands":
            return BandInputs(self._bands, self._counted_bands)
        if self.lens == "texture":
            return photo_inputs(pixels, opaque)
        whole = content_features(pixels, opaque, load_network()) if self.region else self.features
        assert isinstance(whole, PatchFeatures)
        return photo_inputs(pixels, opaque, whole.grid.astype(np.float32))

    def through(self, axes: Axes) -> Pixels:
        """The lens's picture."""
        return evidence_picture(self.inputs, axes.classifier) if axes.classifier else self.features.through(axes)

    @cached_property
    def own_axes(self) -> Axes | None:
        return None if self.lens == "colour" else fit_axes(self.lens, [self.features.sample])

    @cached_property
    def notes(self) -> list[str]:
        """How the picture was read, and which of its bands k-means sees."""
        bands, notes = self.picture.bands, list(self.picture.notes)
        if bands is None:
            return notes
        if self.lens != "bands":
            return [*notes, *bands.note_on_others()]
        # The picture knows only the gaps of the bands that it shows.
        notes = [note for note in notes if not note.endswith(LEFT_OUT_NOTE)]
        notes.append(f"clustered on {named_bands(self._counted_bands)} of {len(bands.numbers)}")
        if empty := [number for number in self.chosen_bands or bands.numbers if number not in self._counted_bands]:
            notes.append(f"no data in {named_bands(empty)}")
        if self._with_data is not None:
            notes.append(left_out_note(self._with_data, "without data"))
        return notes
