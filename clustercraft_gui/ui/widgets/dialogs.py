"""Every question that the window asks."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QColorDialog,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QRadioButton,
    QWidget,
)

from ... import __version__
from ...core.drawing.styles import NARROWEST_FIGURE, WIDEST_FIGURE, View
from ...core.model.calibration import Scale
from ...core.model.colours import Colour
from ...core.model.text import shown
from ..crashes import log_file
from .controls import Spin, column, label, row
from .remembered import recall, remember

_BUTTON = QMessageBox.StandardButton


def _filter(name: str, suffixes: Iterable[str]) -> str:
    return f"{name} ({' '.join('*' + suffix for suffix in suffixes)})"


def _files(dialog: QFileDialog) -> list[Path]:
    answer = dialog.exec()
    paths = [Path(name) for name in dialog.selectedFiles()] if answer else []
    dialog.deleteLater()
    if paths:
        remember("folder", str(paths[0].parent))
    return paths


def _file_dialog(parent: QWidget, title: str, mode: QFileDialog.FileMode) -> QFileDialog:
    dialog = QFileDialog(parent, title, recall("folder", str(Path.home())))
    dialog.setFileMode(mode)
    return dialog


def files_to_open(parent: QWidget, title: str, suffixes: Iterable[str], *, several: bool = False) -> list[Path]:
    dialog = _file_dialog(
        parent, title, QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile
    )
    cases = [form for suffix in suffixes for form in (suffix, suffix.upper())]
    dialog.setNameFilters([_filter("Supported files", cases), "All files (*)"])
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    return _files(dialog)


def folder(parent: QWidget, title: str) -> Path | None:
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    # While "out2" is typed, Qt's own dialog selects "out" on the way, and then returns both.
    return max(_files(dialog), key=lambda path: len(str(path)), default=None)


def file_to_save(parent: QWidget, title: str, stem: str, formats: Mapping[str, str]) -> Path | None:
    """A name without a format's extension gets that of the chosen format. Replacing a file is always asked."""
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.AnyFile)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    by_name = {name: [suffix for suffix in formats if formats[suffix] == name] for name in formats.values()}
    filters = {_filter(name, suffixes): suffixes[0] for name, suffixes in by_name.items()}
    dialog.setNameFilters(list(filters))
    dialog.selectFile(stem + next(iter(formats)))
    path = next(iter(_files(dialog)), None)
    if path is None or path.suffix.lower() in formats:
        return path
    # Qt's own default suffix would be added after GTK has asked about overwriting. GTK may name no filter.
    path = path.with_name(path.name + filters.get(dialog.selectedNameFilter(), next(iter(formats))))
    replace = not path.exists() or confirm(parent, f"Replace {shown(path)}?", "A file of that name already exists.")
    return path if replace else None


def set_of_masks(parent: QWidget, choices: Sequence[str]) -> int | None:
    """The number of the chosen one."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Choose the masks")
    options = [QRadioButton(choice.replace("&", "&&")) for choice in choices]
    options[0].setChecked(True)
    buttons = QDialogButtonBox()
    buttons.addButton("Use These", QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.addButton("No Masks", QDialogButtonBox.ButtonRole.RejectRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    question = label(f"These photos have {len(choices)} sets of masks. Which is the ground truth?")
    dialog.setLayout(column(question, *options, buttons, margins=(16, 16), spacing=12))
    answer = dialog.exec()
    dialog.deleteLater()
    return next(number for number, option in enumerate(options) if option.isChecked()) if answer else None


def colour(parent: QWidget, title: str, current: Colour) -> Colour | None:
    chosen = QColorDialog.getColor(QColor(current), parent, title)
    return chosen.name() if chosen.isValid() else None


def _box(parent: QWidget, text: str, detail: str, buttons: QMessageBox.StandardButton) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "ClusterCraft", f"{text}\n\n{detail}", buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def _answer(box: QMessageBox) -> QMessageBox.StandardButton:
    answer = box.exec()
    box.deleteLater()
    return _BUTTON(answer)


def confirm(parent: QWidget, question: str, detail: str) -> bool:
    box = _box(parent, question, detail, _BUTTON.Yes | _BUTTON.Cancel)
    box.setDefaultButton(_BUTTON.Cancel)  # Enter has often just closed a file dialog
    return _answer(box) == _BUTTON.Yes


def source_of_model(parent: QWidget, name: str, megabytes: int) -> Literal["download", "folder"] | None:
    detail = (
        f"It is {name} ({megabytes} MB, Apache-2.0), and is downloaded once, from huggingface.co. "
        "It runs on this computer: your images are sent nowhere."
    )
    box = _box(parent, "Clustering by content needs a model.", detail, _BUTTON.Cancel)
    download = box.addButton("Download", QMessageBox.ButtonRole.AcceptRole)
    from_folder = box.addButton("From a Folder…", QMessageBox.ButtonRole.ActionRole)
    box.setDefaultButton(download)
    box.exec()
    box.deleteLater()
    return "download" if box.clickedButton() is download else "folder" if box.clickedButton() is from_folder else None


def moved_image(parent: QWidget, missing: Path, suffixes: Iterable[str]) -> Path | None:
    return next(
        iter(files_to_open(parent, f"The recipe's image has moved. Where is {shown(missing)}?", suffixes)), None
    )


def _ask(parent: QWidget, title: str, question: str, number: Spin, beside: QWidget) -> bool:
    """Whether the user confirmed the number."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    number.setKeyboardTracking(True)
    number.selectAll()
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(label(question), row(number, beside), buttons, margins=(16, 16), spacing=12))
    number.setFocus()
    answer = dialog.exec()
    dialog.deleteLater()
    return bool(answer)


def _length(parent: QWidget, question: str, value: float, unit: str) -> tuple[float, str] | None:
    length, units = Spin("Length", 1e-6, 1e8, decimals=6), QLineEdit(unit, maxLength=12)
    length.setValue(value)
    units.setAccessibleName("Unit")
    is_set = _ask(parent, "Set the scale", question, length, units)
    return (length.value(), units.text().strip() or "unit") if is_set else None


def scale(parent: QWidget, pixels: float, unit: str) -> Scale | None:
    answer = _length(parent, f"The line is {pixels:.1f} pixels long. How long is it really?", 10, unit)
    return answer and Scale(pixels, *answer)


def pixel_size(parent: QWidget, current: Scale | None) -> Scale | None:
    value, unit = (current.length / current.pixels, current.unit) if current else (1, "µm")
    answer = _length(parent, "How long is the side of one pixel? This holds for every image.", value, unit)
    return answer and Scale.of_pixel(*answer)


def figure_width(parent: QWidget) -> float | None:
    width = Spin("Width", NARROWEST_FIGURE, WIDEST_FIGURE, step=5)
    earlier = recall("figure width", "")
    width.setValue(float(earlier) if earlier.isdecimal() else View.figure_width)
    question = "How wide will it be printed? A column is about 85 mm, and a page 170."
    if not _ask(parent, "Export the figure", question, width, label("mm")):
        return None
    remember("figure width", str(round(width.value())))
    return width.value()


def unexpected_error(parent: QWidget, details: str) -> None:
    """Not modal: the user can save at once, and an error in painting cannot nest dialogs."""
    if parent.findChild(QMessageBox, "crash"):
        return
    advice = f"Your work is still open, and is being saved. The details are logged in {log_file()}."
    box = _box(parent, "Something went wrong inside ClusterCraft.", advice, _BUTTON.Ok)
    box.setObjectName("crash")
    box.setDetailedText(details)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setModal(False)
    box.show()


def about(parent: QWidget) -> None:
    credits = (
        "Exact k-means image segmentation. MIT licence.\n"
        "Uses Qt, libheif and FFmpeg under the LGPL.\n"
        "Sample photos by Rachel Michetti (coffee) and Stefan van der Walt (cat), CC0; coins from the Brooklyn Museum."
    )
    _answer(_box(parent, f"ClusterCraft {__version__}", credits, _BUTTON.Ok))
