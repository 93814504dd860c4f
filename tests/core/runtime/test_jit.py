import ast
from pathlib import Path

import clustercraft_gui

CASTS = {"signed", "unsigned", "word"}


def test_kernels_use_nothing_of_another_file():
    """Numba's cache would keep the old value after that file changed."""
    borrowed, kernels = set(), 0
    for path in Path(clustercraft_gui.__file__).parent.rglob("*.py"):
        body = ast.parse(path.read_text("utf-8")).body
        imported = {
            name.name for node in body if isinstance(node, ast.ImportFrom) and node.level for name in node.names
        }
        for node in body:
            if any(getattr(decorator, "id", "") == "kernel" for decorator in getattr(node, "decorator_list", ())):
                kernels += 1
                used = {name.id for line in node.body for name in ast.walk(line) if isinstance(name, ast.Name)}
                borrowed |= {(path.name, name) for name in used & imported - CASTS}
    assert kernels and not borrowed
