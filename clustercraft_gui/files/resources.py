"""Where the icon and the samples are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel or a bundle carries them inside the package; a checkout, beside it.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"
