"""Paces the real steps of a run, and decides which one is on screen."""

import time
from bisect import bisect_right
from itertools import accumulate

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from ...core.kmeans.run import pacing
from ...jobs.segment.frame import Frame
from ...jobs.segment.result import Result
from ..document import Document
from ..widgets.remembered import recall, remember
from ..workers import Worker

SECONDS = {"Very slow": 10.0, "Slow": 3.5, "Normal": 1.1, "Fast": 0.4, "Instant": 0.0}
# A late frame delays those after it rather than hiding them: the first ones change most.
_LONGEST_TICK = 0.04


class Player(QObject):
    """Positions are the steps and, where there is clean-up, one more for it."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._result: Result | None = None
        self.position, self.updated, self.by_hand = 0, False, False
        self.speed = speed if (speed := recall("speed", "")) in SECONDS else "Normal"
        self._starts: list[float] = []
        self._played = self._ticked = 0.0
        self._timer = QTimer(self, interval=8, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._frames, self._stale = Worker(self), False
        self._frames.failed.connect(document.complain)
        document.result_changed.connect(self._follow)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def last(self) -> int:
        return len(self._result.run.steps) - 1 + self._result.is_cleaned if self._result else 0

    def set_speed(self, speed: str) -> None:
        self.speed = speed
        remember("speed", speed)

    def _follow(self, play: bool) -> None:
        previous, was_at_end = self._result, self.position == self.last
        result = self._result = self._document.result
        self._frames.cancel()
        if result is None:
            self.seek(0)
            return
        self._starts = [0.0, *accumulate(pacing(result.run.steps))]
        same_run = (
            previous and previous.run.number == result.run.number and previous.recipe.cleanup == result.recipe.cleanup
        )
        if same_run and not was_at_end:
            self._move(self.position, self.updated)
        elif play:
            self.replay()
        else:
            self.seek(self.last)

    def replay(self) -> None:
        if not SECONDS[self.speed] or not self.last:
            self.seek(self.last)
        else:
            self._start(0)

    def toggle(self) -> None:
        if self.playing:
            self.seek(self.position)
        elif self.position == self.last or not SECONDS[self.speed]:
            self.replay()
        else:
            self._start(self.position)

    def _start(self, position: int) -> None:
        self._played, self._ticked, self.by_hand = self._starts[position], time.monotonic(), False
        self._timer.start()
        self._move(position)

    def stop(self) -> None:
        self._timer.stop()

    def seek(self, position: int) -> None:
        self.stop()
        self.by_hand = False
        self._move(min(max(position, 0), self.last))

    def step(self, direction: int) -> None:
        """Half an iteration: Assign and Update take turns."""
        if not self._result:
            return
        self.stop()
        steps = len(self._result.run.steps)
        halves = [(step, updated) for step in range(steps - 1) for updated in (False, True)]
        halves += [(position, False) for position in range(steps - 1, self.last + 1)]
        index = halves.index((self.position, self.updated)) + direction
        self.by_hand = True
        # Forward from the end starts over, so that one key walks through a run.
        self._move(*halves[max(index, 0) % len(halves)])

    def _tick(self) -> None:
        now = time.monotonic()
        elapsed, self._ticked = min(now - self._ticked, _LONGEST_TICK), now
        if self._frames.tasks and SECONDS[self.speed]:
            self._played += min(elapsed, 0.004) / SECONDS[self.speed]
            return
        self._played += elapsed / SECONDS[self.speed] if SECONDS[self.speed] else 2
        position = min(bisect_right(self._starts, self._played) - 1, self.last)
        if position == self.last:
            self.seek(position)
        elif position != self.position:
            self._move(position)

    def _move(self, position: int, updated: bool = False) -> None:
        self.position, self.updated = position, updated
        self._fetch()
        self.changed.emit()

    def _fetch(self) -> None:
        if not self._result:
            return
        self._stale = False
        if self.position == self.last:
            self._frames.cancel()
            self._document.show(self._result)
        elif self._frames.is_busy:
            # Cancelling would show nothing at all during a fast scrub.
            self._stale = True
        else:
            self._frames.submit("Drawing a step", self._result.at(self.position, self.updated).prepared, self._arrived)

    def _arrived(self, frame: Frame) -> None:
        self._document.show(frame)
        if self._stale:
            self._fetch()
