"""Runs each command, and words its result."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from ..core.drawing.styles import View
from ..core.model.recipe import Merge
from ..core.model.text import score_text
from ..core.runtime.errors import require
from ..core.scoring.metrics import Score
from ..files.access import refuse_inputs
from ..files.exports.names import MEASUREMENTS, REPORT
from ..files.exports.tables import CsvValue
from ..files.formats import READABLE
from ..files.recipes import refuse_other_than_recipe, save_recipe
from ..jobs import api, set_api
from ..jobs.export import EXPORTS, check_export, export_result
from ..jobs.learn.verdict import describe_validation
from ..jobs.objects.matching import UNNUMBERED
from ..jobs.options import MeasureOptions, Options
from ..jobs.report.tables import cluster_table, describe_settings, result_json, score_json, score_table, set_score_json
from ..jobs.segment.result import derive
from .parser import EXPORT_OPTIONS, values


def _measure_options(arguments: Namespace) -> MeasureOptions:
    if arguments.command == "segment":
        arguments.objects = True if arguments.export_objects else None
    options = {name: getattr(arguments, name) for name in MeasureOptions.__annotations__}
    merges = [Merge(tuple(values(group)), name) for name, group in arguments.merge or ()]
    inside = dict(arguments.inside or ())
    require(len(inside) == len(arguments.inside or ()), "A class can be measured inside only one other.")
    return cast(MeasureOptions, options | {"merge": merges, "inside": inside or None})


def _options(arguments: Namespace) -> Options:
    measuring, classes = _measure_options(arguments), dict[str, str]()
    for name, colours in arguments.classes or ():
        classes[name] = f"{classes[name]},{colours}" if name in classes else colours
    options = {name: getattr(arguments, name) for name in Options.__annotations__}
    return cast(Options, options | {"classes": classes, **measuring})


def _named_files(arguments: Namespace) -> list[Path]:
    names = [arguments.truth, arguments.strokes, arguments.recipe, arguments.lock, arguments.init]
    return [Path(name) for name in names if name and len(name) < 250]


def _note(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


def _text(cell: CsvValue) -> str:
    return "n/a" if cell is None else f"{cell:.5g}" if isinstance(cell, float) else str(cell)


def _print_table(rows: Sequence[Sequence[CsvValue]]) -> None:
    texts = [[_text(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        print("  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip())


def _jaccard(score: Score) -> str:
    return score_text(score.jaccard, 5)


def _print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2))


def segment(arguments: Namespace) -> int:
    view = View(arguments.view, arguments.opacity, figure_width=arguments.figure_width)
    outputs = {kind: Path(name) for kind in EXPORT_OPTIONS if (name := getattr(arguments, f"export_{kind}"))}
    files = [path.resolve() for kind, path in outputs.items() if EXPORTS[kind].formats]
    require(len(set(files)) == len(files), "Two exports cannot go to the same file.")
    require(arguments.truth or not (arguments.tune or arguments.adopt), "--tune and --adopt need --truth.")
    require(not (arguments.strokes and arguments.adopt), "With strokes, the classes come from the strokes.")
    for kind, path in outputs.items():
        refuse_inputs(path, [Path(arguments.image), *_named_files(arguments)])
        check_export(kind, path, view, bool(arguments.truth), arguments.overwrite)
    segmenter = api.Segmenter(arguments.image, truth=arguments.truth, strokes=arguments.strokes, **_options(arguments))
    result = segmenter.fit()
    if arguments.tune:
        best = segmenter.best_settings()[0].recipe
        note = f"tuned on this mask: {describe_settings(best)}"
        result = replace(derive(result.source, best, result.truth), chosen=(*result.chosen, note))
    if arguments.adopt and result.comparison:
        adopted = result.comparison.as_classes_of(result.recipe).tuned_with(result.source.record)
        result = replace(result, recipe=adopted)
    _note(result.notes)
    if result.recipe.objects and result.census.matches and not result.census.matches.is_numbered:
        _note([UNNUMBERED])
    for kind, path in outputs.items():
        export_result(result, kind, path, view, arguments.overwrite)
    if arguments.json:
        _print_json(result_json(result))
        return 0
    picture, lens = result.picture, "" if result.by == "colour" else f", by {result.by}"
    print(f"{picture.name}: {picture.width} x {picture.height} pixels, k = {result.k}{lens}")
    print(f"{result.run.outcome} ({len(result.run.steps) - 1} iterations, {result.iterations} of them exact)\n")
    # A learned class has too many clusters to list.
    _print_table([row[:-1] if arguments.strokes or result.recipe.is_taught else row for row in cluster_table(result)])
    if result.recipe.objects:
        print()
        _print_table([("class", "objects"), *result.object_counts.items()])
    if result.score:
        print(f"\nJaccard {_jaccard(result.score)} ({result.score_basis}), {result.score.subject}\n")
        _print_table(score_table(result))
    return 0


def learn(arguments: Namespace) -> int:
    output = Path(arguments.output)
    require(output.suffix.lower() not in READABLE, "A recipe is JSON, so its name cannot be that of an image.")
    refuse_inputs(output, _named_files(arguments))
    if not arguments.overwrite:
        refuse_other_than_recipe(output)
    learned = set_api.learn(
        arguments.images,
        arguments.truth,
        strokes=arguments.strokes,
        all_images=arguments.all_images,
        **_options(arguments),
    )
    refuse_inputs(output, [*learned.images, *learned.masks])
    save_recipe(learned.recipe, output, overwrite=arguments.overwrite)
    _note(learned.notes)
    recipe, validation, training = learned.recipe, learned.validation, learned.training
    if arguments.json:
        _print_json(
            {
                "images": len(learned.images),
                "k": len(recipe.centroids or ()),
                "by": recipe.settings.by,
                "lightness": recipe.settings.lightness,
                "smooth": recipe.cleanup.smooth,
                "min_size": recipe.cleanup.min_size,
                "classes": [own.name for own in recipe.classes],
                "jaccard": validation and validation.jaccard,
                "training_jaccard": training and training.jaccard,
                "validation": validation and score_json(validation),
                "on_strokes": bool(recipe.validation and recipe.validation.on_strokes),
                "notes": learned.notes,
            }
        )
        return 0
    print(learned.summary)
    if validation and training and recipe.validation:
        on_training = f"on the training images, unsmoothed: {_jaccard(training)}"
        print(f"{describe_validation(recipe.validation, 5)} ({on_training}), {validation.subject}\n")
        _print_table([("class", "jaccard"), *zip(recipe.class_names, recipe.validation.by_class, strict=True)])
    return 0


def apply(arguments: Namespace) -> int:
    switches = {name: getattr(arguments, name) for name in ("overlays", "overwrite", "all_images")}
    batch = set_api.apply(
        arguments.recipe, arguments.images, arguments.output, arguments.truth, **switches, **_measure_options(arguments)
    )
    _note(batch.notes)
    for row in batch.rows:
        if row.problem or row.doubts:
            print(f"{'error' if row.problem else 'note'}: {row.file}: {row.status}", file=sys.stderr)
    score = batch.score
    if arguments.json:
        header, *rows = batch.table()
        _print_json(
            {
                "images": len(rows),
                "refused": len(batch.refused),
                "check": len(batch.to_check),
                "held_out": len(batch.held_out),
                "jaccard": batch.jaccard,
                "score": score and set_score_json(score, batch.agreements, batch.score_basis),
                "notes": batch.notes,
                "rows": [dict(zip(header, row, strict=True)) for row in rows],
            }
        )
    else:
        print(f"{batch.summary}: {batch.folder / MEASUREMENTS}")
        print(f"Report: {batch.folder / REPORT}")
        if score:
            pooled = f"pooled over {len(batch.held_out)} images ({score.basis})"
            print(f"Held-out Jaccard {_jaccard(score)}, {pooled}, {score.subject}")
    return 1 if batch.refused else 0
