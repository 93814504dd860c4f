"""Timing, and tables."""

import time
from importlib import import_module
from itertools import chain
from statistics import median

from PIL import Image

LARGE = 7.9e6  # cameras round their megapixels up
Image.MAX_IMAGE_PIXELS = None  # one photo is enlarged to 240 megapixels


def run_part(part, arguments):
    import_module(f"benchmarks.{part}").main(arguments)


def pixels_in(path):
    with Image.open(path) as image:
        return image.width * image.height


def timed(work, budget=0.5, most=9):
    """The median seconds of as many runs as fit the budget, and the last result."""
    seconds = []
    while not seconds or (sum(seconds) < budget and len(seconds) < most):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return median(seconds), result


def ms(seconds):
    return f"{1000 * seconds:,.0f} ms" if seconds >= 0.01 else f"{1000 * seconds:.1f} ms"


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
