"""ClusterCraft segments images by colour with exact k-means. Importing it loads neither Qt nor Numba."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.runtime.errors import ClusterCraftError, FileError, SettingError

if TYPE_CHECKING:
    from .core.model.recipe import Recipe
    from .files.recipes import load_recipe, save_recipe
    from .jobs.api import Segmenter, apply, export, learn, segment
    from .jobs.segment.result import Result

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
    "load_recipe": "files.recipes",
    "save_recipe": "files.recipes",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("." + _HOMES.get(name, "jobs.api"), __name__), name)
