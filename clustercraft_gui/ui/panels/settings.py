"""The settings of k-means itself."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from ...core.model.colours import parse_colours
from ...core.model.recipe import Recipe
from ...core.model.settings import MAX_ITERATIONS, MAX_K, MAX_SEED, SPACE_NAMES, Settings
from ..document import Document
from ..widgets.controls import Choice, SliderSpin, Spin, action, button, label

_GIVEN = "given"
_STARTS = {"auto": "Auto (search)", "kmeans++": "k-means++", "random": "Random pixels", _GIVEN: "Typed colours"}


def _usual(settings: Settings) -> Settings:
    return Settings(k=settings.k, locks=settings.locks, seed=settings.seed, by=settings.by, bands=settings.bands)


def is_unusual(recipe: Recipe) -> bool:
    return recipe.settings != _usual(recipe.settings) and not recipe.frozen


class SettingsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, edit = document, document.edit_settings
        self.space = Choice("Colour space", {str(space): name for space, name in SPACE_NAMES.items()})
        self.space.chosen.connect(lambda space: edit("Change the colour space", space=space))
        self.lightness = SliderSpin(Spin("Lightness", 0, 1, 0.05, 2), 0, 1, spin_width=70)
        self.lightness.edited.connect(lambda value, gesture: edit("Change the lightness", gesture, lightness=value))
        self.start = Choice("Start", _STARTS)
        self.start.chosen.connect(self._choose_start)
        self.colours = QLineEdit(placeholderText="#0c1707, #828490")
        self.colours.setAccessibleName("Starting colours")
        self.colours.editingFinished.connect(self._typed)
        self.seed = Spin("Seed", 0, MAX_SEED)
        self.seed.valueChanged.connect(lambda value: edit("Change the seed", seed=round(value)))
        self.tol = Spin("Tolerance", 0, 1, 0.001, 5)
        self.tol.valueChanged.connect(lambda value: edit("Change the tolerance", tol=value))
        self.max_iter = Spin("Iteration limit", 1, MAX_ITERATIONS, 10)
        self.max_iter.valueChanged.connect(lambda value: edit("Change the iteration limit", max_iter=round(value)))
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, control, tip in (
            ("Colour space", self.space, "Lab measures colour differences much as eyes do"),
            ("Lightness", self.lightness, "Lower it to see through shadows and highlights"),
            ("Start", self.start, "Auto searches for a good minimum; the others run textbook k-means"),
            ("Colours", self.colours, "Hex values to start from, in order"),
            ("Seed", self.seed, "The same seed gives the same result"),
            ("Tolerance", self.tol, "Stop when no centroid moves by more than this fraction of full scale"),
            ("Iteration limit", self.max_iter, "The most exact iterations to run"),
        ):
            control.setToolTip(tip)
            title = label(name, "muted")
            title.setMinimumHeight(self.space.sizeHint().height() + 4)  # centres it on its control
            self._form.addRow(title, control)
        self.reset = action(
            self, "Reset to defaults", lambda: edit("Reset the settings", **vars(_usual(document.recipe.settings)))
        )
        self._form.addRow(label(), button(self.reset))
        document.recipe_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        settings = self._document.recipe.settings
        self.setEnabled(not self._document.recipe.frozen)
        self.reset.setEnabled(is_unusual(self._document.recipe))
        self.space.display(settings.space)
        self.lightness.display(settings.lightness)
        self.space.setEnabled(settings.by == "colour")
        self.lightness.setEnabled(settings.working_space == "lab")
        self.start.display(_GIVEN if settings.starts else settings.init)
        self.colours.setText(", ".join(settings.starts))
        self.colours.setEnabled(settings.by == "colour")
        self._form.setRowVisible(self.colours, bool(settings.starts))
        self.seed.display(settings.seed)
        self.tol.display(settings.tol)
        self.max_iter.display(settings.max_iter)

    def _choose_start(self, start: str) -> None:
        if start == _GIVEN:
            self._form.setRowVisible(self.colours, True)
            self.colours.setFocus()
        else:
            self._document.edit_settings("Change the start", init=start, starts=())
            self._refresh()

    def _typed(self) -> None:
        """As on the command line, the typed colours set k."""

        def started() -> Recipe:
            recipe, starts = self._document.recipe, parse_colours(self.colours.text())
            k = min(MAX_K, len(starts) + len(recipe.settings.locks)) if starts else recipe.settings.k
            return recipe.with_settings(starts=starts, k=k)

        if self.colours.isModified():
            self.colours.setModified(False)
            self._document.edit_recipe("Type starting colours", started)
