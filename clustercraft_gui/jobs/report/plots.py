"""The plots of a report."""

import base64
import io

from ...core.runtime.arrays import Vector


def share_plot(true: Vector, measured: Vector) -> str:
    """Measured against true share, as an SVG in an address that holds it."""
    from matplotlib.figure import Figure

    figure, top = Figure(figsize=(3, 3)), 100 * max(true.max(), measured.max(), 1e-4) * 1.06
    axes = figure.add_axes((0.2, 0.17, 0.76, 0.76))
    axes.axline((0, 0), slope=1, color="#8b93a1", linewidth=0.8, linestyle="--")
    axes.scatter(100 * true, 100 * measured, 16, "#2f6fdd", alpha=0.7, linewidths=0, rasterized=len(true) > 2000)
    axes.set(xlim=(-top / 50, top), ylim=(-top / 50, top), xlabel="True share (%)", ylabel="Measured share (%)")
    axes.locator_params(nbins=5)
    axes.spines[["top", "right"]].set_visible(False)
    file = io.BytesIO()
    figure.savefig(file, format="svg", dpi=200, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
