"""The actions that give a set one frozen recipe. What they find never replaces newer or better work unasked."""

import textwrap
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from ...core.model.recipe import Recipe
from ...core.model.text import sentence
from ...files.projects.contents import Contents
from ...jobs.learn.verdict import advice_on, describe_validation
from ...project.learning import Proposal, propose, with_learned
from ...project.project import Project
from ..document import LEARNING, Document
from ..widgets import dialogs
from ..widgets.controls import action

_LONGEST_NOTE = 300


class LearnActions(QObject):
    """`chosen` gives the images that are selected."""

    def __init__(self, parent: QWidget, document: Document, chosen: Callable[[], list[Path]]) -> None:
        super().__init__(parent)
        self._parent, self._document, self._chosen = parent, document, chosen
        tip = "Fit one recipe on the selected images or, if only one is selected, on all"
        self.learn = action(parent, "&Learn a Recipe", self._learn, "Ctrl+L", tip=tip)
        self.keep = {
            name: QAction(f"Learn with My {text}", parent, checkable=True)
            for name, text in (("by", "Lens"), ("k", "k"), ("lightness", "Lightness"), ("smooth", "Clean-up"))
        }

    def _may_adopt(self, project: Project, started: Contents, objection: str = "") -> bool:
        document = self._document
        if document.project is not project:
            document.tell("A recipe for the earlier images was dropped, since others are open now.")
            return False
        reasons = [objection] if objection else []
        if document.recipe != started.recipe:
            reasons.append("It replaces the changes made while it was being fitted.")
        then, now = started.album.images, document.contents.album.images
        if (then.masks, then.strokes, then.regions) != (now.masks, now.strokes, now.regions):
            reasons.append("Masks, strokes or regions have changed while it was being fitted.")
        if reasons and not dialogs.confirm(self._parent, "Use the new recipe?", " ".join(reasons)):
            document.conclude(f"Your recipe stays. {objection}".strip())
            return False
        return document.project is project

    def freeze(self, ended: Callable[[], object] | None = None) -> None:
        document = self._document
        project, started, finished = document.project, document.contents, document.snapshot()

        def adopt(recipe: Recipe) -> None:
            if self._may_adopt(project, started):
                document.set_recipe("Freeze", recipe)

        task = document.jobs.submit("Freezing", lambda: finished().frozen_recipe(), adopt)
        task.ended = ended

    def _learn(self) -> None:
        document = self._document
        project, taught = document.project, document.taught_contents()
        chosen, survey, result = self._chosen(), document.survey, document.snapshot()
        fixed = {name for name, keep in self.keep.items() if keep.isChecked()}

        def work() -> tuple[Contents, Proposal]:
            started = taught()
            return started, propose(started, chosen, fixed, survey, result)

        def adopt(outcome: tuple[Contents, Proposal]) -> None:
            started, proposal = outcome
            learned = proposal.learned
            if not self._may_adopt(project, started, proposal.objection):
                return
            document.edit("Learn a recipe", lambda contents: with_learned(contents, learned, started))
            advice, words = advice_on(learned.recipe), learned.summary + "."
            notes = "; ".join(note for note in proposal.notes if note != advice)
            if learned.validation and learned.recipe.validation:
                words += f" {describe_validation(learned.recipe.validation)}, {learned.validation.subject}."
            if notes:
                words += f" Note: {textwrap.shorten(notes, _LONGEST_NOTE, placeholder='…')}"
            if advice:
                document.complain(f"{sentence(advice)} {words}")
            else:
                document.conclude(words)

        document.jobs.submit(LEARNING, work, adopt)
