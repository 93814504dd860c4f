"""From pixels in memory to full-size labels, in RGB, against other k-means and quantisers."""

import time
from collections import defaultdict
from statistics import geometric_mean

import cv2
import faiss
import imagequant
import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from sklearn.cluster import KMeans

from clustercraft_gui import Segmenter, segment
from clustercraft_gui.files.images.reading import read_picture

from .common import LARGE, ms, table, timed

KS = (2, 8, 32)
OURS, FLOOR = "ClusterCraft", "Pillow fast octree (not k-means)"


def contenders(pixels):
    """Each gives (labels, palette). The peers' inputs are converted beforehand, untimed."""
    floats, image = pixels.reshape(-1, 3).astype(np.float32), Image.fromarray(pixels)
    rgba = image.convert("RGBA").tobytes()

    def ours(k):
        result = segment(pixels, k=k, space="rgb")
        return result.labels, result.centroids

    def scikit_learn(k):
        model = KMeans(k, random_state=0).fit(floats)
        return model.labels_, model.cluster_centers_

    def with_faiss(k):
        model = faiss.Kmeans(3, k)
        model.train(floats)
        return model.index.search(floats, 1)[1], model.centroids

    def opencv(k):
        cv2.setRNGSeed(0)
        criteria = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 10, 1.0  # as in its tutorial
        return cv2.kmeans(floats, k, None, criteria, 1, cv2.KMEANS_PP_CENTERS)[1:]

    def libimagequant(k):
        labels, palette = imagequant.quantize_raw_rgba_bytes(rgba, *image.size, dithering_level=0, max_colors=k)
        return np.frombuffer(labels, np.uint8), np.reshape(palette, (-1, 4))[:, :3]

    def octree(k):
        reduced = image.quantize(k, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
        return np.asarray(reduced), np.reshape(reduced.getpalette(), (-1, 3))

    peers = {"scikit-learn": scikit_learn, "faiss": with_faiss, "OpenCV": opencv, "libimagequant": libimagequant}
    return {OURS: ours, **peers, FLOOR: octree}


def squared_error(pixels, labels, palette):
    differences = np.asarray(palette, np.float32)[labels.ravel()] - pixels.reshape(-1, 3)
    return float(np.square(differences).sum(dtype=np.float64)) / len(differences)


def measure(pixels, k, tools):
    case = {"seconds": {}, "error": {}}
    for name, tool in tools.items():
        time.sleep(0.2)  # OpenMP threads spin for a while after their work
        case["seconds"][name], answer = timed(lambda tool=tool: tool(k))
        case["error"][name] = squared_error(pixels, *answer)
    time.sleep(0.2)
    case["lab"] = timed(lambda: segment(pixels, k=k).labels)[0]
    segmenter = Segmenter(pixels, space="rgb")
    refits = []
    for _ in range(5):
        segmenter.fit(k=k + 1)
        refits.append(timed(lambda: segmenter.fit(k=k), most=1)[0])
    case["refit"] = np.median(refits)
    if pixels.size < 3 * LARGE:
        best = KMeans(k, n_init=10, random_state=0).fit(pixels.reshape(-1, 3).astype(np.float32))
        case["best of ten"] = squared_error(pixels, best.labels_, best.cluster_centers_)
    return case


def spread(values, worst, form):
    return f"{form.format(geometric_mean(values))} (worst {form.format(worst(values))})"


def over_ours(cases, measure, name):
    return [case[measure][name] / case[measure][OURS] for case in cases]


def fastest_peer(case):
    return min(seconds for name, seconds in case["seconds"].items() if name not in (OURS, FLOOR))


def report(size, cases):
    rows = [
        [
            name,
            ms(geometric_mean(case["seconds"][name] for case in cases)),
            spread(over_ours(cases, "seconds", name), min, "{:.1f}×"),
            spread(over_ours(cases, "error", name), min, "{:.3f}×"),
        ]
        for name in cases[0]["seconds"]
    ]
    table(f"{size} ({len(cases)} cases)", ["tool", "time", "time over ours", "error over ours"], rows)
    ratios = {
        "Fastest peer's time over ours": ([fastest_peer(c) / c["seconds"][OURS] for c in cases], min, "{:.1f}×"),
        "scikit-learn's time over our change of k": (
            [c["seconds"]["scikit-learn"] / c["refit"] for c in cases],
            min,
            "{:,.0f}×",
        ),
        "Our Lab time over RGB": ([c["lab"] / c["seconds"][OURS] for c in cases], max, "{:.2f}×"),
    }
    if "best of ten" in cases[0]:
        ratios["Our error over scikit-learn's best of ten"] = (
            [c["error"][OURS] / c["best of ten"] for c in cases],
            max,
            "{:.4f}×",
        )
    table(f"{size}: ratios", ["ratio", "measured"], [[name, spread(*ratio)] for name, ratio in ratios.items()])


def plot(groups, path):
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, (size, cases) in zip(figure.subplots(1, len(groups), squeeze=False)[0], groups.items(), strict=True):
        for name in cases[0]["seconds"]:
            times, errors = [1000 * case["seconds"][name] for case in cases], over_ours(cases, "error", name)
            (mean,) = axes.plot(geometric_mean(times), geometric_mean(errors), "o", markersize=10, label=name)
            axes.plot(times, errors, ".", color=mean.get_color(), alpha=0.35)
        axes.set(xscale="log", yscale="log", title=size, xlabel="time (ms)", ylabel="mean squared error over ours")
        axes.yaxis.set(major_formatter="{x:g}", minor_formatter="{x:g}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(path, dpi=110)


def main(arguments):
    for tool in contenders(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).values():
        tool(2)
    segment(np.zeros((2, 2, 3), np.uint8))
    groups = defaultdict(list)
    for path in arguments.images:
        pixels = read_picture(path).pixels
        tools = contenders(pixels)
        groups["Large photos" if pixels.size >= 3 * LARGE else "Small photos"] += [
            measure(pixels, k, tools) for k in KS
        ]
    for size, cases in groups.items():
        report(size, cases)
    if arguments.plot:
        plot(groups, arguments.plot)
