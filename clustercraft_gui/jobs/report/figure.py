"""The photo, the result and the ground truth side by side, for a paper or a slide."""

import logging
import math
import textwrap
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.drawing.styles import View
from ...core.model.colours import Colour
from ...core.model.text import printable, score_text
from ...core.runtime.arrays import Pixels
from ...files.access import writing
from ...files.formats import FIGURE_FORMATS, format_of
from ..segment.doubts import CHECK, doubts_about
from ..segment.draw import FALSE_ALARM, HIT, IGNORED, MISS, Sampling, draw_frame, draw_photo, draw_truth
from ..segment.frame import Frame

_DPI, _POINTS, _MM_PER_INCH = 300, 8, 25.4
# In inches, for text of the usual size.
_GAP, _LINE, _LETTER = 0.06, 0.165, 0.068
_MOST_ENTRIES, _LONGEST_NAME = 24, 60
_TALLEST = 3.0  # a panel's height over its width
_EDGE = "#808080"
_LEGEND_STYLE = {
    "frameon": False,
    "borderpad": 0,
    "borderaxespad": 0,
    "handlelength": 0.9,
    "handletextpad": 0.5,
    "labelspacing": 0.35,
}

# It complains of every font without a bold face.
logging.getLogger("matplotlib.font_manager").addHandler(logging.NullHandler())

Legend = list[tuple[str, Colour]]


def _clipped(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _result_legend(frame: Frame, view: View) -> Legend:
    if view.style == "errors":
        return [("hit", HIT), ("missed", MISS), ("false alarm", FALSE_ALARM)]
    if view.style not in ("flat", "overlay", "wipe"):
        return []
    return [
        (_clipped(part.name) + ("" if part.share is None else f" ({part.share:.1%})"), part.colour)
        for part in frame.parts
    ]


def _truth_panel(frame: Frame, sampling: Sampling) -> tuple[str, Pixels, Legend]:
    """A class that pairs with one of the result's is drawn in that one's colour, and goes by its name."""
    assert frame.truth and frame.score
    classes, legend = [], []
    for row in frame.score.rows:
        own = row.truth
        name = "background" if own.background else "objects" if own.instances else own.word
        if frame.classes and len(row.labels) == 1:
            part = frame.classes[row.labels[0]]
            own, name = replace(own, colour=part.colour), part.name
        classes.append(own)
        if row.actual:
            legend.append((_clipped(name), own.colour))
    if any(row.truth.ignored for row in frame.score.rows):
        legend.append(("ignored", IGNORED))
    return "Ground truth", draw_truth(frame.truth, classes, sampling), legend


def _fonts_for(text: str) -> list[str]:
    """The usual font, and any of this computer's that have the letters that it lacks."""
    from matplotlib.font_manager import findfont, fontManager, get_font

    families, lacking = ["DejaVu Sans"], set(map(ord, text)) - get_font(findfont("DejaVu Sans")).get_charmap().keys()
    for font in fontManager.ttflist:
        if (
            lacking
            and "Last Resort" not in font.name
            and (known := lacking & get_font(font.fname).get_charmap().keys())
        ):
            families.append(font.name)
            lacking -= known
    return families


def _add_scale_bar(axes: Any, frame: Frame) -> None:
    """Of a round length, up to a third of the image. Without a scale it is in pixels."""
    from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

    pixel = frame.sizing.pixel_width
    most = max(1, frame.picture.width / 3) * (pixel or 1)
    power = 10.0 ** math.floor(math.log10(most))
    length = max(step * power for step in (1, 2, 5) if step * power <= most * 1.0001)
    words = f"{length:,.10g} {printable(frame.unit or '') if pixel else 'px'}"
    thickness = frame.picture.width / 90 * frame.sizing.aspect
    bar = AnchoredSizeBar(
        axes.transData,
        length / (pixel or 1),
        words,
        "lower right",
        pad=0.3,
        borderpad=0.4,
        sep=2,
        size_vertical=thickness,
    )
    bar.patch.set(alpha=0.85, linewidth=0)
    bar.size_bar.get_children()[0].set(linewidth=0, fill=True, facecolor="black")  # an outline would lengthen it
    axes.add_artist(bar)


def _wrapped(legend: Legend, letters: int) -> Legend:
    entries = [(printable(textwrap.fill(name, letters)), colour) for name, colour in legend]
    more = len(entries) - _MOST_ENTRIES
    return [*entries[:_MOST_ENTRIES], (f"and {more} more", "none")] if more > 0 else entries


def _caption(frame: Frame, letters: int) -> str:
    remarks = [frame.picture.name]
    if frame.score:
        remarks.append(f"{frame.score.title} {score_text(frame.jaccard)} ({frame.score_basis})")
    elif frame.labelling.painting.corrections:
        remarks.append("corrected by hand")
    remarks += [CHECK + doubt for doubt in doubts_about(frame)]
    return "\n".join(textwrap.fill(printable(remark), letters) for remark in remarks)


def _add_legend(figure: Any, legend: Legend, corner: tuple[float, float]) -> None:
    from matplotlib.patches import Patch

    swatches = [Patch(facecolor=colour, edgecolor=_EDGE, linewidth=0.4 * (colour != "none")) for _, colour in legend]
    added = figure.legend(swatches, ["x"] * len(legend), loc="upper left", bbox_to_anchor=corner, **_LEGEND_STYLE)
    # Set afterwards, since matplotlib has its own meaning for a name that starts with an underscore.
    for text, (name, _) in zip(added.get_texts(), legend, strict=True):
        text.set_text(name)


def _add_image(figure: Any, image: Pixels, frame: Frame, box: tuple[float, float, float, float]) -> None:
    axes, extent = figure.add_axes(box), (0, frame.picture.width, frame.picture.height, 0)
    axes.imshow(image, extent=extent, aspect=1 / frame.sizing.aspect, interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(linewidth=0.4, color=_EDGE)


def save_figure(frame: Frame, path: Path, view: View) -> None:
    import matplotlib.style
    from matplotlib.figure import Figure

    picture, width, count = frame.picture, view.figure_width / _MM_PER_INCH, 3 if frame.truth else 2
    text_scale = max(1.0, view.figure_width / 200) if view.figure_width >= 120 else 0.75
    gap, line = _GAP * text_scale, _LINE * text_scale
    panel_width = (width - gap * (count + 1)) / count
    panel_height = panel_width * min(_TALLEST, picture.height / picture.width / frame.sizing.aspect)
    sampling = Sampling.reduced(picture, round(_DPI * max(panel_width, panel_height)))
    panels = [
        ("Photo", draw_photo(sampling, frame), Legend()),
        ("Result", draw_frame(frame, view, sampling), _result_legend(frame, view)),
        *([_truth_panel(frame, sampling)] if frame.truth else []),
    ]
    letters = int(panel_width / (_LETTER * text_scale))
    caption, legends = _caption(frame, letters), [_wrapped(legend, letters - 3) for _, _, legend in panels]
    texts = [caption, *("\n".join(name for name, _ in legend) for legend in legends)]
    below = gap + line * max(text.count("\n") + 1 for text in texts)
    height = gap + line + panel_height + below + gap
    fonts = _fonts_for("".join([*texts, frame.unit or ""]).replace("\n", ""))
    style = {"font.family": fonts, "font.size": _POINTS * text_scale, "text.parse_math": False, "pdf.fonttype": 42}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
        figure = Figure(figsize=(width, height))
        for place, ((title, image, _), legend) in enumerate(zip(panels, legends, strict=True)):
            left = (gap + place * (panel_width + gap)) / width
            _add_image(figure, image, frame, (left, (gap + below) / height, panel_width / width, panel_height / height))
            figure.text(left, 1 - gap / height, title, va="top", weight="bold")
            if legend:
                _add_legend(figure, legend, (left, below / height))
        figure.text(gap / width, below / height, caption, va="top", linespacing=1.35)
        _add_scale_bar(figure.axes[0], frame)
        with writing(path) as file:
            figure.savefig(file, format=format_of(path, FIGURE_FORMATS).lower(), dpi=_DPI)
