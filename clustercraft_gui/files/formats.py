"""The file extensions that each kind of file may have."""

from collections.abc import Mapping
from pathlib import Path

from ..core.runtime.errors import require

IMAGE_FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
}
LABEL_FORMATS = {".png": "PNG"}
ANIMATION_FORMATS = {".gif": "GIF", ".webp": "WEBP"}
PALETTE_FORMATS = {".gpl": "GIMP palette", ".ase": "Adobe swatches", ".css": "CSS", ".json": "JSON"}
FIGURE_FORMATS = {".png": "PNG", ".pdf": "PDF"}
TABLE_FORMATS = {".csv": "CSV"}
RECIPE_FORMATS = {".json": "Recipe"}
PROJECT_SUFFIX = ".clustercraft"
PROJECT_FORMATS = {PROJECT_SUFFIX: "ClusterCraft project"}
READABLE = (*IMAGE_FORMATS, ".jpe", ".jfif", ".mpo", ".bmp", ".gif", ".avif", ".heic", ".heif", ".hif")


def format_of(path: Path, formats: Mapping[str, str]) -> str:
    require(path.suffix.lower() in formats, f"The name {path.name!r} must end in {' or '.join(formats)}.")
    return formats[path.suffix.lower()]


def is_project(path: Path) -> bool:
    return path.suffix.lower() == PROJECT_SUFFIX and not path.is_dir()
