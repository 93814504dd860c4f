"""A result as tables and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ...core.model.object_rules import ObjectRules
from ...core.model.part import Part
from ...core.model.recipe import Recipe
from ...core.model.settings import SPACE_NAMES
from ...core.scoring.agreement import Agreement
from ...core.scoring.metrics import Score
from ...files.exports.tables import CsvValue
from ..segment.frame import Frame
from ..segment.result import Result

MEASURES = ("jaccard", "dice", "precision", "recall")
DETECTIONS = ("found", "missed", "false")


def area_heading(unit: str | None) -> list[str]:
    return [f"area ({unit}²)"] if unit else []


def measures(part: Part, unit: str | None) -> list[CsvValue]:
    return [part.pixels, part.share, *([part.area] if unit else [])]


def shares_inside_headings(recipe: Recipe) -> list[str]:
    rules = recipe.objects or ObjectRules()
    return [f"{inner} share of ({rules.whole(outer)})" for inner, outer in rules.inside]


def class_names(score: Score, recipe: Recipe) -> list[str]:
    """A name for each of the mask's classes: that of the one class that pairs with it, or else the mask's own."""
    own = recipe.class_names
    paired = [own[row.labels[0]] if own and len(row.labels) == 1 else "" for row in score.rows]
    return [
        name or (f"mask {row.truth.name}" if row.truth.name in own or row.truth.name.isdecimal() else row.truth.name)
        for name, row in zip(paired, score.rows, strict=True)
    ]


def cluster_table(result: Frame) -> list[list[CsvValue]]:
    """A row for each class, if there are classes, and else for each cluster."""
    sizes = ["pixels", "share", *area_heading(result.unit)]
    if result.classes:
        members = [
            " ".join(
                result.labelling.cluster_colours[label]
                for label, own in enumerate(result.labelling.part_numbers)
                if own == part.number
            )
            for part in result.classes
        ]
        return [
            ["class", "name", "hex", *sizes, "clusters"],
            *(
                [part.number, part.name, part.colour, *measures(part, result.unit), members[part.number]]
                for part in result.classes
            ),
        ]
    return [
        ["label", "hex", "red", "green", "blue", *sizes, "drawn as"],
        *(
            [part.number, own, *centroid, *measures(part, result.unit), part.colour]
            for part, own, centroid in zip(
                result.clusters, result.labelling.cluster_colours, result.centroids.tolist(), strict=True
            )
        ),
    ]


def score_json(score: Score, basis: str = "") -> dict[str, Any]:
    rows = [
        {
            "name": row.truth.name,
            "values": row.truth.values,
            "role": "object" if row.is_object else "background" if row.truth.background else "ignored",
            "labels": row.labels,
            "intersection": row.intersection,
            "union": row.union,
            **{measure: getattr(row, measure) for measure in MEASURES},
            **dict(zip(("share", "true_share"), score.shares(row), strict=True)),
            **(asdict(row.detection) if row.detection else {}),
        }
        for row in score.rows
    ]
    totals = {"intersection": score.intersection, "union": score.union}
    return {
        "basis": score.basis,
        "caveats": basis.split(", ")[1:],
        "subject": score.subject,
        **totals,
        **{measure: score.mean(measure) for measure in MEASURES},
        "classes": rows,
    }


def set_score_json(score: Score, agreements: Sequence[Agreement | None], basis: str) -> dict[str, Any]:
    """With each class's figures over the images, and their intervals."""
    document = score_json(score, basis)
    for row, agreement in zip(document["classes"], agreements, strict=True):
        names = ("jaccard", "precision", "recall", "area_ratio", "bias", "r_squared")
        row["over_images"] = agreement and {name: asdict(getattr(agreement, name)) for name in names}
    return document


def _score_of(result: Frame) -> Score | None:
    return result.object_score if isinstance(result, Result) and result.recipe.objects else result.score


def score_table(result: Frame) -> list[list[CsvValue]]:
    score = _score_of(result)
    assert score
    summary = score_json(score)
    headline = {**summary, "name": f"all objects ({result.score_basis})", "role": "headline", "labels": ()}
    columns = ("intersection", "union", *MEASURES)
    areas = [f"{column} {heading}" for heading in area_heading(result.unit) for column in columns[:2]]
    extras = ["share", "true_share", *(DETECTIONS if any(row.detection for row in score.rows) else ())]
    rows: list[list[CsvValue]] = [
        ["class", "role", *columns, *areas, "matched with", *(name.replace("_", " ") for name in extras)]
    ]
    for row in (*summary["classes"], headline):
        real = [result.sizing.area(row[column]) for column in columns[:2]] if result.unit else []
        matched = "; ".join(result.parts[label].name for label in row["labels"])
        rows.append([row["name"], row["role"], *(row[column] for column in columns), *real, matched])
        rows[-1] += [row.get(name) for name in extras]
    return rows


def _part_json(part: Part) -> dict[str, Any]:
    return {"colour": part.colour, "pixels": part.pixels, "share": part.share, "area": part.area}


def result_json(result: Result) -> dict[str, Any]:
    picture, recipe, score = result.picture, result.recipe, _score_of(result)
    clusters = [
        {"label": part.number, "centroid": centroid, "hex": own, **_part_json(part), "class": None}
        for part, centroid, own in zip(
            result.clusters, result.centroids.tolist(), result.labelling.cluster_colours, strict=True
        )
    ]
    for cluster, number in zip(clusters, result.labelling.part_numbers if recipe.classes else (), strict=False):
        cluster["class"] = recipe.classes[number].name
    return {
        "width": picture.width,
        "height": picture.height,
        "k": result.k,
        "by": result.by,
        "space": recipe.settings.space,
        "lightness": result.run.settings.lightness,
        "smooth": recipe.cleanup.smooth,
        "iterations": result.iterations,
        "steps": len(result.run.steps),
        "converged": result.converged,
        "inertia": result.inertia,
        "jaccard": result.jaccard,
        "notes": result.notes,
        "check": result.doubts,
        "unit": result.unit,
        "clusters": clusters,
        "classes": [{"number": part.number, "name": part.name, **_part_json(part)} for part in result.classes],
        "score": score_json(score, result.score_basis) if score else None,
        "objects": result.object_counts if recipe.objects else None,
    }


def describe_settings(recipe: Recipe) -> str:
    settings = recipe.settings
    lightness = f", lightness {settings.lightness:g}" if settings.space == "lab" else ""
    smoothing = f"smoothing {recipe.cleanup.smooth} px" if recipe.cleanup.smooth else "no smoothing"
    specks = f", regions from {recipe.cleanup.min_size} px" if recipe.cleanup.min_size > 1 else ""
    lens = f"{SPACE_NAMES[settings.space]}{lightness}" if settings.by == "colour" else f"by {settings.by}"
    return f"{lens}, {smoothing}{specks}"
