"""Where the icon and the samples are, and where the user's unsaved work is kept."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).parent.parent
# A wheel or a bundle carries them inside the package; a checkout, beside it.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"


def data_folder() -> Path:
    return Path(os.environ.get("CLUSTERCRAFT_HOME") or user_data_path("ClusterCraft", False)).absolute()
