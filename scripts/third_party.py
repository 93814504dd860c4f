"""Gathers the licences of all that goes into the bundle."""

import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

_PREFACE = """\
ClusterCraft is under the MIT licence. This bundle also holds the software below, under its own terms.

Qt, PySide6, Shiboken, libheif, libde265 and OpenCV's FFmpeg are used under the GNU LGPL, whose text is included.
They are separate shared libraries, which you may replace. Their source is at https://code.qt.io,
https://github.com/strukturag and https://ffmpeg.org.
"""


def _distributions(name, found):
    package = distribution(name)
    if found.setdefault(package.name, package) is package:
        for requirement in map(Requirement, package.requires or ()):
            if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                _distributions(requirement.name, found)
    return found


def _debian_notices(libraries):
    if not shutil.which("dpkg"):
        return []
    owners = subprocess.run(
        ["dpkg", "-S", *(f"*/{Path(path).name}" for path in libraries)], capture_output=True, text=True
    )
    packages = sorted({line.split(":")[0] for line in owners.stdout.splitlines()})
    common = [Path("/usr/share/common-licenses", name) for name in ("LGPL-2.1", "LGPL-3", "GPL-3", "Apache-2.0")]
    return [(name, [Path("/usr/share/doc", name, "copyright")]) for name in packages] + [("Common licences", common)]


def write_licences(path, system_libraries):
    notices = [("Python", [Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt")])]
    for package in (_distributions("clustercraft", {}) | {"pyinstaller": distribution("pyinstaller")}).values():
        texts = [
            file for file in package.files if any(word in str(file).upper() for word in ("LICEN", "COPYING", "NOTICE"))
        ]
        terms = package.metadata.get("License-Expression") or package.metadata.get("License", "").split("\n")[0]
        files = [Path(file.locate()) for file in texts if file.suffix not in (".py", ".pyc")]
        notices.append((f"{package.name} {package.version} {terms}", files))
    parts = [_PREFACE]
    for title, files in notices + _debian_notices(system_libraries):
        parts += [f"{'=' * 79}\n{title}\n", *(file.read_text("utf-8", "replace") for file in files if file.is_file())]
    Path(path).write_text("\n".join(parts), "utf-8")
