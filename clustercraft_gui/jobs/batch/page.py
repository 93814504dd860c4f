"""Writes a batch's report: one HTML file that needs no other."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from ... import __version__
from ...core.model.colours import Colour
from ...core.model.recipe import Recipe
from ...core.model.text import count_of, printable, score_text, sentence
from ...core.scoring.agreement import FEWEST_IMAGES
from ...files.access import read_bytes, write_bytes
from ...files.exports.names import MEASUREMENTS, REPORT
from ...files.exports.tables import read_rows, safe_text
from ...files.resources import RESOURCES
from ..learn.verdict import describe_validation
from ..report.methods import methods_of
from ..report.plots import share_plot
from ..report.tables import area_heading, class_names, shares_inside_headings
from ..segment.draw import FALSE_ALARM, HIT, MISS
from .batch import Batch
from .pictures import Worst

_RESULTS = re.compile("<!-- results -->.*<!-- end of results -->", re.DOTALL)
_MOST_PLOTS = 12


@cache
def _templates() -> Any:
    import jinja2

    loader = jinja2.FileSystemLoader(RESOURCES / "report")
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    templates.filters |= {"count_of": count_of, "sentence": sentence, "score": score_text}
    return templates


@dataclass(frozen=True)
class _Spread:
    """Of one column of the table, over the images that have a number there."""

    images: int
    total: float
    mean: float
    deviation: float | None
    least: float
    most: float


def _results(table: Path, recipe: Recipe, unit: str | None) -> str:
    """The part that corrections change. It is made from the table, so that the two always agree."""
    header, *rows = read_rows(table)
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))

    def spread(heading: str) -> _Spread | None:
        values = [float(cell) for cell in columns.get(safe_text(heading), ()) if cell]
        if not values:
            return None
        deviation = stdev(values) if len(values) > 1 else None
        return _Spread(len(values), sum(values), fmean(values), deviation, min(values), max(values))

    kinds = {"share": "share", "size": next(iter(area_heading(unit)), "pixels"), "count": "count"}
    return str(
        _templates()
        .get_template("results.html")
        .render(
            parts={name: {key: spread(f"{name} {kind}") for key, kind in kinds.items()} for name in recipe.part_names},
            inside={heading: spread(heading) for heading in shares_inside_headings(recipe)},
            corrected=[file for file, word in zip(columns["file"], columns["corrected"], strict=True) if word == "yes"],
            measured=sum(map(bool, columns["pixels"])),
            unit=unit,
            recipe=recipe,
        )
    )


def _legend(batch: Batch) -> list[tuple[str, Colour]]:
    """Clusters that are fitted to each image alone have no colour in common."""
    example = next((row for row in batch.rows if row.parts), None)
    is_fixed = batch.recipe.frozen or batch.recipe.classes
    return [(part.name, part.colour) for part in example.parts] if example and is_fixed else []


def _classes(batch: Batch) -> list[dict[str, Any]]:
    """All that is said of each class's accuracy."""
    total, classes = batch.score, list[dict[str, Any]]()
    if total is None:
        return classes
    for name, row, agreement in zip(class_names(total, batch.recipe), total.rows, batch.agreements, strict=True):
        if agreement:
            has_plot = row.is_object and len(agreement.true_shares) and len(classes) < _MOST_PLOTS
            plot = share_plot(agreement.true_shares, agreement.measured_shares) if has_plot else ""
            classes.append({"name": name, "score": row, "agreement": agreement, "plot": plot})
    return classes


def write_report(folder: Path, batch: Batch, overlays: Mapping[int, str], worst: Sequence[Worst]) -> None:
    """The folder holds the batch's table already. `overlays` are by the number of the row."""
    recipe, scored = batch.recipe, bool(batch.held_out)
    page = (
        _templates()
        .get_template("report.html")
        .render(
            batch=batch,
            version=__version__,
            today=date.today().isoformat(),
            legend=_legend(batch),
            results=_results(folder / MEASUREMENTS, recipe, batch.unit),
            classes=_classes(batch),
            has_masks=any(row.score for row in batch.rows),
            validation=describe_validation(recipe.validation) if recipe.validation else "",
            to_check=[(row, overlays.get(index)) for index, row in enumerate(batch.rows) if row.doubts or row.problem],
            worst=worst,
            fewest_images=FEWEST_IMAGES,
            errors={"hit": HIT, "missed": MISS, "false alarm": FALSE_ALARM},
            methods=methods_of(recipe, batch.unit, is_scored=scored),
        )
    )
    write_bytes(folder / REPORT, printable(page).encode())


def update_report(earlier: Path, folder: Path, recipe: Recipe, unit: str | None) -> None:
    """Writes the `earlier` report into the folder, with the results of the table there."""
    results = _results(folder / MEASUREMENTS, recipe, unit)
    write_bytes(folder / REPORT, _RESULTS.sub(lambda _: results, read_bytes(earlier).decode()).encode())
