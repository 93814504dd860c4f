"""The time to learn from every fifth image and to label the others, against a random forest."""

import tempfile

from clustercraft_gui import apply

from . import forest
from .common import ms, table, timed
from .learning import LENSES, Task, describe, split


def forest_seconds(task):
    (seen, unseen), (known, unknown) = split(task.images, 0), split(task.truths, 0)
    learning, model = timed(lambda: forest.train(describe(seen), known), most=1)
    return learning, timed(lambda: task.chances(model, describe(unseen), unknown), most=1)[0]


def our_seconds(task, by):
    learning, learned = timed(lambda: task.learn(0, by), most=1)
    with tempfile.TemporaryDirectory() as output:
        return learning, timed(lambda: apply(learned.recipe, split(task.images, 0)[1], output), 2, 3)[0]


def row(task):
    colour, auto, content = (our_seconds(task, by) for by in LENSES)
    learning, applying = forest_seconds(task)
    ratios = [learning / own[0] for own in (auto, content)] + [applying / own[1] for own in (colour, auto, content)]
    return [task.name, ms(auto[0]), *(f"{ratio:.1f}×" for ratio in ratios)]


def main(arguments):
    if not arguments.set:
        return
    for by in LENSES:  # compiles the kernels and loads the model
        our_seconds(Task(*arguments.set[-1]), by)
    header = ["set", "learning", "the forest's time over ours", "by content", "to apply: colour", "default", "content"]
    table("Time", header, (row(Task(*entry)) for entry in arguments.set))
