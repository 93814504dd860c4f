"""The command line's arguments. This loads neither Numba nor Qt, so that --help is instant."""

import argparse
import re
from collections.abc import Sequence

from .. import __version__
from ..core.drawing.styles import STYLES, View
from ..core.model.colours import PALETTES
from ..core.model.settings import LENSES, lens_named

COMMANDS = ("segment", "learn", "apply")
EXPORT_OPTIONS = {
    "image": (("-o", "--output"), "IMAGE", "the segmented image: .png, .jpg, .tif or .webp"),
    "labels": (("--labels",), "PNG", "the labels as an indexed PNG"),
    "plates": (("--plates",), "FOLDER", "a 1-bit plate for each cluster or class"),
    "cutouts": (("--cutouts",), "FOLDER", "a transparent cut-out for each cluster or class"),
    "palette": (("--swatches",), "FILE", "the palette: .gpl, .ase, .css or .json"),
    "table": (("--table",), "CSV", "the table of clusters or classes"),
    "scores": (("--scores",), "CSV", "the table of scores"),
    "objects": (("--objects",), "CSV", "the table of objects"),
    "figure": (("--figure",), "FILE", "photo, result and ground truth side by side: .png or .pdf"),
    "animation": (("--animation",), "FILE", "the convergence: .gif or .webp"),
    "recipe": (("--save-recipe",), "JSON", "the fitted recipe"),
}


def number_or_auto(text: str) -> int | str:
    return text if text == "auto" else int(text)


def values(text: str) -> list[str]:
    return [value.strip() for value in text.split(",")]


def numbers(text: str) -> list[float]:
    return [float(value) for value in values(text)]


def named(text: str) -> tuple[str, str]:
    name, _, rest = text.rpartition("=")
    return name, rest


def scale(text: str) -> tuple[float, float, str] | tuple[float, str]:
    number = r"([\d.]++(?:[eE][+-]?\d+)?+)"
    if match := re.fullmatch(rf"{number}(?:px)?={number} *(\S.*)", text):
        return float(match[1]), float(match[2]), match[3]
    if match := re.fullmatch(rf"{number} *(?!(?i:[dp]pi|px|pixel))([^\W\d][^=/]*)(?:/(?:px|pixel))?", text):
        return float(match[1]), match[2].strip()
    raise argparse.ArgumentTypeError("write it as 412=10mm for a line, or as 0.25um for one pixel")


def _add_measuring(parser: argparse.ArgumentParser, *, is_for_sets: bool) -> None:
    add = parser.add_argument_group("measuring").add_argument
    add("--scale", type=scale, metavar="[PIXELS=]LENGTH", help="add real sizes: 412=10mm, or 0.25um for one pixel")
    if is_for_sets:
        add("--objects", action=argparse.BooleanOptionalAction, help="count objects, and list them in objects.csv")
    add("--split", action=argparse.BooleanOptionalAction, help="split touching objects")
    add("--min-pixels", type=int, metavar="N", help="leave out smaller objects")
    add("--max-pixels", type=int, metavar="N", help="leave out larger objects")
    add("--border", action=argparse.BooleanOptionalAction, help="count objects that touch the border (default: yes)")
    add("--inside", action="append", type=named, metavar="INNER=OUTER", help="measure a class in another's objects")


def _add_fitting(parser: argparse.ArgumentParser, lenses: Sequence[str], default_lens: str) -> None:
    add = parser.add_argument_group("clustering").add_argument
    add("-k", type=number_or_auto, help="number of clusters, 1 to 256, or auto (default: 5)")
    add(
        "--by",
        choices=lenses,
        type=lens_named,
        help=f"what to group pixels by (default: {default_lens}); content downloads an 88 MB model on first use",
    )
    add("--bands", metavar="1-4,7", help="the bands that count (default: all)")
    add("--show-bands", metavar="R,G,B", help="the three bands to show")
    add("--space", choices=("lab", "rgb"), type=str.lower, help="colour space (default: lab)")
    add("--lightness", type=float, metavar="0..1", help="weight of lightness in Lab (default: 1)")
    add("--init", metavar="START", help="auto (default), kmeans++, random, or colours: '#0c1707,#828490'")
    add("--lock", metavar="COLOURS", help="centroids that never move: hex values or a .gpl file")
    add("--seed", type=int, metavar="N", help="random seed (default: 0)")
    add(
        "--tol",
        type=float,
        metavar="T",
        help="stop when no coordinate moves more, of full scale (default: 0.001)",
    )
    add("--max-iter", type=int, metavar="N", help="limit of exact iterations (default: 100)")
    add("--recipe", metavar="JSON", help="start from a recipe; a clustering option refits it")
    add("--bits", type=int, metavar="N", help="bit depth of deep data (default: the smallest that fits)")

    add = parser.add_argument_group("steering").add_argument
    add(
        "--class",
        dest="classes",
        action="append",
        type=named,
        metavar="NAME=COLOURS",
        help="name the nearest clusters",
    )
    add("--uncounted", action="append", metavar="NAME", help="leave a class out of the total")
    add(
        "--include",
        action="append",
        type=numbers,
        metavar="X,Y,X,Y",
        help="count only this rectangle or polygon",
    )
    add(
        "--exclude",
        action="append",
        type=numbers,
        metavar="X,Y,X,Y",
        help="leave out this rectangle or polygon",
    )
    add("--smooth", type=int, metavar="PIXELS", help="radius of edge-aware smoothing (default: 0)")
    add("--min-size", type=int, metavar="PIXELS", help="remove specks and holes under this area (default: 0)")
    add("--palette", choices=PALETTES, type=str.lower, help="colours to draw clusters in (default: own)")


def _add_truth(parser: argparse.ArgumentParser, metavar: str, explanation: str) -> None:
    add = parser.add_argument_group("ground truth", "A VALUE is a number, a hex colour or a label.").add_argument
    add("--truth", metavar=metavar, help=explanation)
    add(
        "--background",
        metavar="VALUE",
        help="the background, or none (default: white if it surrounds the rest, else black)",
    )
    add("--ignore", action="extend", type=values, metavar="VALUE", help="leave these pixels out of the score")
    add(
        "--keep",
        action="extend",
        type=values,
        metavar="VALUE",
        help="score a value that is ignored by convention",
    )
    add("--merge", action="append", type=named, metavar="[NAME=]VALUE,VALUE", help="treat values as one class")
    add(
        "--instances",
        action=argparse.BooleanOptionalAction,
        help="whether the values number the objects of one class (default: worked out)",
    )


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="clustercraft",
        usage="%(prog)s [FILE ...]\n       %(prog)s {segment,learn,apply} ...",
        description="Segment images with exact k-means. Without a command, the window opens with the files.",
        epilog="Exit status: 0 done, 1 a file was refused, 2 wrong usage.",
    )
    parser.add_argument("--version", action="version", version=f"ClusterCraft {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands", prog="clustercraft")

    segment = commands.add_parser("segment", help="segment one image", usage="%(prog)s IMAGE [options]")
    segment.add_argument("image", metavar="IMAGE")
    segment.add_argument("--strokes", metavar="IMAGE", help="learn classes from this: 0 unpainted, a value for each")
    _add_fitting(segment, LENSES, "colour, or bands for a file with more than three")
    _add_measuring(segment, is_for_sets=False)
    _add_truth(segment, "MASK", "a mask image, or LabelMe or COCO JSON")
    segment.add_argument(
        "--tune", action="store_true", help="take the space, lightness and smoothing that fit the mask"
    )
    segment.add_argument("--adopt", action="store_true", help="take the best match with the mask as classes")
    add = segment.add_argument_group("exports").add_argument
    for kind, (flags, metavar, explanation) in EXPORT_OPTIONS.items():
        add(*flags, dest=f"export_{kind}", metavar=metavar, help=explanation)
    add("--view", choices=STYLES, default=View.style, help="style of the image, figure and animation (default: flat)")
    add(
        "--opacity",
        type=float,
        default=View.opacity,
        metavar="0..1",
        help="of the overlay (default: %(default)s)",
    )
    add("--figure-width", type=float, default=View.figure_width, metavar="MM", help="(default: %(default)g)")

    inputs = "IMAGE_OR_FOLDER"
    learn = commands.add_parser(
        "learn", help="fit one recipe on many images", usage=f"%(prog)s {inputs}... -o RECIPE [options]"
    )
    learn.add_argument("images", nargs="+", metavar=inputs)
    learn.add_argument("-o", "--output", required=True, metavar="RECIPE", help="the recipe to write")
    learn.add_argument("--strokes", metavar="FOLDER", help="images of strokes: 0 unpainted, a value for each class")
    _add_fitting(learn, ("auto", *LENSES), "auto, the best by cross-validation of those that need no model")
    _add_measuring(learn, is_for_sets=True)
    _add_truth(learn, "FOLDER", "masks: a folder, a wildcard, or none (default: those among the images)")

    apply = commands.add_parser("apply", help="measure many images with a recipe")
    apply.add_argument("recipe", metavar="RECIPE", help="a recipe, or a project that the window saved")
    apply.add_argument("images", nargs="+", metavar=inputs)
    apply.add_argument("-o", "--output", required=True, metavar="FOLDER", help="where the table and labels go")
    _add_measuring(apply, is_for_sets=True)
    _add_truth(apply, "FOLDER", "masks to score against: a folder or a wildcard")
    apply.add_argument("--overlays", action="store_true", help="also write each photo with its labels over it")

    for command in (learn, apply):
        command.add_argument("--all-images", action="store_true", help="take no image among the inputs for a mask")
    for command in (segment, learn, apply):
        command.add_argument("--model", metavar="FOLDER", help="read the content model from here, and download nothing")
        command.add_argument("--overwrite", action="store_true", help="replace files that ClusterCraft did not write")
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser
