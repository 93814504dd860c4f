"""Threads that do the slow work, and hand its results to the window's thread."""

import sys
import time
from collections.abc import Callable
from itertools import count
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from ..core.kmeans.run import Step
from ..core.runtime.errors import ClusterCraftError, explain
from ..core.runtime.progress import Cancelled, Watcher, checkpoint, report, watching


class Task(Watcher):
    """It ends in exactly one way: finished, failed or cancelled."""

    def __init__(self, title: str, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        self.title, self.work, self.done = title, work, done
        self.ended: Callable[[], object] | None = None
        self.writes = False  # closing the window would lose its output
        self._submitted = self.activity_began = time.monotonic()
        self.progress = title, 0, 0

    @property
    def is_slow(self) -> bool:
        """Long enough under way to be worth showing."""
        return time.monotonic() - self._submitted > 0.2

    def progressed(self, activity: str, done: int, total: int) -> None:
        if activity != self.progress[0]:
            self.activity_began = time.monotonic()
        self.progress = activity, done, total


class Worker(QThread):
    """Runs tasks in order. A cancelled task's result is dropped, even if it is already on its way."""

    busy_changed = Signal()
    failed = Signal(str)
    _ended = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.tasks: list[Task] = []
        self._queue: SimpleQueue[Task | None] = SimpleQueue()
        self._closed = False
        self._ended.connect(self._deliver)

    def submit[T](self, title: str, work: Callable[[], T], done: Callable[[T], object]) -> Task:
        task = Task(title, work, done)
        if not self._closed:
            self.tasks.append(task)
            self._queue.put(task)
            self.start()
            self.busy_changed.emit()
        return task

    def replace[T](self, title: str, work: Callable[[], T], done: Callable[[T], object]) -> Task:
        """Only the latest request matters."""
        self.cancel()
        return self.submit(title, work, done)

    @property
    def is_busy(self) -> bool:
        return any(not task.cancelled for task in self.tasks)

    def cancel(self) -> None:
        for task in self.tasks:
            task.cancelled = True

    def close(self) -> None:
        self._closed = True
        self.cancel()
        self._queue.put(None)
        self.wait()

    def run(self) -> None:
        while self._serve(self._queue.get()):
            pass

    def _serve(self, task: Task | None) -> bool:
        """A method of its own, so that nothing of a task outlives it in the idle thread."""
        if task is None:
            return False
        try:
            with watching(task):
                checkpoint()
                self._ended.emit(task, task.work(), None)
        except (Exception, Cancelled) as error:
            self._ended.emit(task, None, error)
        return True

    def _deliver(self, task: Task, value: object, error: BaseException | None) -> None:
        self.tasks.remove(task)
        if self._closed:
            return
        if isinstance(error, ClusterCraftError | MemoryError):
            error.__traceback__ = error.__context__ = error.__cause__ = None  # they hold whole images
            if not task.cancelled:
                self.failed.emit(explain(error))
        elif isinstance(error, Exception):
            sys.excepthook(type(error), error, error.__traceback__)
        elif not task.cancelled:
            task.done(value)
        if task.ended:
            task.ended()
        self.busy_changed.emit()


class KMeansWorker(Worker):
    """The live worker: it serves the latest recipe, and signals every iteration."""

    stepped = Signal(int, object)  # the iteration's number, and its Step

    def announcer(self) -> Callable[[Step], None]:
        """What one run calls with each of its steps."""
        numbers = count()

        def announce(step: Step) -> None:
            number = next(numbers)
            report(f"Segmenting: iteration {number}")
            self.stepped.emit(number, step)

        return announce
