"""ClusterCraft segments images with exact k-means. Importing it loads neither Qt nor Numba."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from clustercraft_gui.core.runtime.errors import ClusterCraftError, FileError, SettingError

if TYPE_CHECKING:
    from clustercraft_gui.core.model.recipe import Recipe
    from clustercraft_gui.files.recipes import load_recipe, save_recipe
    from clustercraft_gui.jobs.api import Segmenter, export, segment
    from clustercraft_gui.jobs.segment.result import Result
    from clustercraft_gui.jobs.set_api import apply, learn

__version__ = "1.0.0"
__all__ = [
    "ClusterCraftError",
    "FileError",
    "Recipe",
    "Result",
    "Segmenter",
    "SettingError",
    "apply",
    "export",
    "learn",
    "load_recipe",
    "save_recipe",
    "segment",
]

_HOMES = {
    "Recipe": "core.model.recipe",
    "Result": "jobs.segment.result",
    "apply": "jobs.set_api",
    "learn": "jobs.set_api",
    "load_recipe": "files.recipes",
    "save_recipe": "files.recipes",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("." + _HOMES.get(name, "jobs.api"), __name__), name)
