# The double-click bundle for Linux, Windows and macOS: pyinstaller build.spec
import re
import shutil
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import resolve_library_path

ROOT = Path(SPECPATH)
sys.path[:0] = [str(ROOT), str(ROOT / "scripts")]
from third_party import write_licences

from clustercraft_gui import __version__

ICON = str(ROOT / "resources" / "clustercraft.png")
# What PNG, TIFF and colour spaces need. imagecodecs imports each codec by name, when it is first used.
CODECS = "shared shared_cython imcd cms png zlib deflate jpeg ljpeg lzma zstd webp ccitt".split()
CODECS += "jpeg2k jpegxl jpegxr lerc".split()
UNUSED_MODULES = [
    *"scipy sklearn skimage faiss pandas IPython pytest hypothesis mypy psutil tkinter".split(),
    *"cuda setuptools pkg_resources pygments rich OpenGL h5py cffi lxml readline sqlite3".split(),
    *"torch transformers onnx hf_xet fsspec pydantic sympy tokenizers typer google".split(),
    *(f"PySide6.Qt{name}" for name in "Network Qml Quick Sql Xml DBus Designer Help PrintSupport Test UiTools".split()),
    *("numba.np.ufunc.tbbpool", "numba.np.ufunc.omppool", "pyqtgraph.examples", "pyqtgraph.opengl"),
]
UNUSED_FILES = re.compile(
    r"translations/|egldeviceintegrations|xcbglintegrations|plugins/generic|opengl32sw|libqgtk3|[Ww]ayland"
    r"|platforms/(lib)?q(eglfs|linuxfb|minimal|vnc|vkkhr|direct2d)|imageformats/(lib)?q(tiff|webp|tga|wbmp|icns|pdf|gif)"
    r"|virtualkeyboard|pyqtgraph/(colors|icons/peegee)|libonnxruntime\.so"
    r"|cv2/data/.*xml|mpl-data/(sample_data|images|fonts/ttf/(STIX|cm|DejaVuSerif|DejaVuSansMono|.*Oblique))"
)

# Numba keys its cache on a kernel's file name, which is relative unless the source is a real file.
kernel_modules = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in ROOT.glob("clustercraft_gui/**/*.py")
    if "\n@kernel" in path.read_text("utf-8")
]
analysis = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    datas=[(str(ROOT / "resources"), "clustercraft_gui/resources")],
    hiddenimports=[f"imagecodecs._{codec}" for codec in CODECS] + ["huggingface_hub.file_download"],
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf", "svg"]}},
    hookspath=[str(ROOT / "scripts" / "hooks")],
    excludes=UNUSED_MODULES,
    module_collection_mode=dict.fromkeys(kernel_modules, "py"),
)
binaries, datas = (
    [entry for entry in entries if not UNUSED_FILES.search(Path(entry[0]).as_posix())]
    for entries in (analysis.binaries, analysis.datas)
)
if sys.platform == "linux":
    from PyInstaller.depend.bindepend import get_imports

    # A Python that brings its own libraries needs those, though Qt's may have led to the system's older ones.
    own = Path(sys.base_prefix, "lib")
    binaries = [
        (name, str(own / name) if kind == "BINARY" and (own / name).is_file() else source, kind)
        for name, source, kind in binaries
    ]
    # Keep only the libraries that something we kept links to.
    libraries = {Path(name).name: source for name, source, kind in binaries if kind == "BINARY"}
    roots = [source for name, source, kind in binaries if kind == "EXTENSION" or "plugins/" in name or "llvmlite" in name]
    needed = {name for source in roots for name, _ in get_imports(source)}
    loaded_by_name = {name for name in libraries if "libpython" in name or "libonnxruntime_providers" in name}
    needed |= {Path(source).name for source in roots} | loaded_by_name
    dropped = libraries.keys() - needed
    binaries, datas = ([entry for entry in entries if Path(entry[0]).name not in dropped] for entries in (binaries, datas))
    # Qt links to these, though we draw without OpenGL; they only dispatch to a system's driver.
    for name in ("libEGL.so.1", "libGL.so.1", "libGLX.so.0", "libGLdispatch.so.0"):
        binaries.append((name, resolve_library_path(name), "BINARY"))


def executable(name, console):
    icon = None if sys.platform == "linux" else ICON
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)


archive = PYZ(analysis.pure)
executables = [executable("ClusterCraft", console=False)]
if sys.platform == "win32":
    # A windowed program there has no standard output.
    executables.append(executable("clustercraft-cli", console=True))

licences = Path(workpath) / "THIRD-PARTY-LICENCES.txt"
write_licences(licences, [source for _, source, _ in binaries if source.startswith(("/usr/lib", "/lib"))])
datas.append((licences.name, str(licences), "DATA"))
folder = COLLECT(*executables, binaries, datas, name="ClusterCraft", upx=False)

beside = [ROOT / "LICENSE", licences]
if sys.platform == "linux":
    beside += [ICON, ROOT / "resources" / "clustercraft.desktop", ROOT / "scripts" / "add-to-menu"]
for path in beside:
    shutil.copy(path, Path(DISTPATH) / "ClusterCraft")

if sys.platform == "darwin":
    documents = {
        "CFBundleTypeName": "Images, folders and recipes",
        "CFBundleTypeRole": "Viewer",
        "LSHandlerRank": "Alternate",
        "LSItemContentTypes": ["public.image", "public.folder", "public.json"],
    }
    BUNDLE(
        folder,
        name="ClusterCraft.app",
        icon=ICON,
        version=__version__,
        bundle_identifier="app.clustercraft.ClusterCraft",
        info_plist={"NSHighResolutionCapable": True, "CFBundleDocumentTypes": [documents]},
    )
