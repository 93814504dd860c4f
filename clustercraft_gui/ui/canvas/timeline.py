"""Play, step and scrub through the run, with a caption for what is on screen."""

import secrets

from PySide6.QtWidgets import QFrame

from ...core.kmeans.run import Step
from ...jobs.segment.frame import Frame
from ..document import Document
from ..widgets.controls import Choice, ElidedLabel, Slider, action, button, column, label, row
from ..widgets.theme import set_icon
from .playback import SECONDS, Player

_PHASES = {
    "start": "Start: each pixel takes the nearest starting centroid",
    "search": "Searching: centroids move to the means of groups of similar pixels",
    "escape": "Escape: a little-used centroid jumps to where the error is large",
    "exact": "Exact iteration on every pixel",
}


def caption(frame: Frame, by_hand: bool) -> str:
    steps, number = frame.run.steps, frame.step_number
    if frame.is_cleaned:
        return f"Cleaned up · {frame.run.outcome}"
    if frame.updated and steps[number + 1].phase == "escape":
        return _PHASES["escape"]
    if frame.updated:
        return "Update: each centroid moves to the mean of its pixels"
    if number == len(steps) - 1:
        return frame.run.outcome
    return "Assign: each pixel joins its nearest centroid" if by_hand else _PHASES[steps[number].phase]


class Timeline(QFrame):
    def __init__(self, document: Document, player: Player) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._document, self._player = document, player
        self.play = action(self, "&Play or Pause", player.toggle, "P", "play")
        self.replay = action(self, "&Replay", player.replay, "R", "replay")
        self.back = action(self, "Step &Back", lambda: player.step(-1), ",", "previous")
        self.forward = action(self, "Step &Forward", lambda: player.step(1), ".", "next", "Step: Assign, then Update")
        self.reseed = action(self, "&New Seed", self._reseed, "N", "dice", "Start from other random pixels")
        self.menu_actions = [self.play, self.replay, self.back, self.forward, self.reseed]
        self.scrubber = Slider("Iteration", 0, 1)
        self.scrubber.valueChanged.connect(player.seek)
        self.speed = Choice("Playback speed", {name: name for name in SECONDS})
        self.speed.setToolTip("Playback speed")
        self.speed.display(player.speed)
        self.speed.chosen.connect(player.set_speed)
        self.counter, self.caption, self.inertia = label(role="strong"), ElidedLabel(), label(role="muted")
        self.counter.setMinimumWidth(self.fontMetrics().horizontalAdvance("Iteration 000 of 000"))
        self.inertia.setToolTip("The sum of squared distances from each pixel to its centroid")
        transport = row(
            *(button(each, "", "") for each in (self.replay, self.back, self.play, self.forward)), spacing=0
        )
        controls = row(transport, self.scrubber, self.speed, button(self.reseed, "", "New seed"), spacing=10)
        words = row(self.counter, self.caption, self.inertia, margins=(6, 0))
        self.setLayout(column(controls, words, margins=(8, 6), spacing=2))
        document.live.stepped.connect(self._show_computing)
        player.changed.connect(self._show_position)
        document.frame_changed.connect(self._show_frame)
        document.recipe_changed.connect(self._follow_recipe)
        document.tool_changed.connect(self._follow_recipe)

    def _follow_recipe(self) -> None:
        """A frozen recipe has no run to play."""
        # It leaves with the brush, or else the first result would move the image under the pointer.
        self.setVisible(not (self._document.recipe.frozen or self._document.tool.job))
        self.reseed.setEnabled(not self._document.recipe.frozen)

    def _show_computing(self, number: int, step: Step) -> None:
        """Most runs end before anyone could read this."""
        tasks = self._document.live.tasks
        if tasks and not tasks[-1].cancelled and tasks[-1].is_slow:
            self.caption.setText(f"Computing iteration {number}, with inertia {step.inertia:,.0f}…")

    def _reseed(self) -> None:
        self._document.edit_settings("Draw a new seed", seed=secrets.randbelow(1_000_000))

    def _show_position(self) -> None:
        player = self._player
        self.scrubber.blockSignals(True)
        self.scrubber.setMaximum(player.last)
        self.scrubber.setValue(player.position)
        self.scrubber.blockSignals(False)
        icon = "pause" if player.playing else "play"
        if self.play.property("icon_name") != icon:
            set_icon(self.play, icon)
        for each in (self.play, self.replay, self.back, self.forward, self.scrubber):
            each.setEnabled(player.last > 0)

    def _show_frame(self) -> None:
        frame = self._document.frame
        if frame is None:
            for each in (self.counter, self.caption, self.inertia):
                each.setText("")
            return
        self.counter.setText(f"Iteration {frame.step_number + frame.updated} of {len(frame.run.steps) - 1}")
        self.caption.setText(caption(frame, self._player.by_hand))
        self.inertia.setText(f"Inertia {frame.inertia:,.0f}")
