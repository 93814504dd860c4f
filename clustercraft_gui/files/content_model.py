"""Finds, checks and fetches the model of the content lens. Fetching it is the program's only use of the network."""

import logging
import os
import threading
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from ..core.lenses.network import GRAPHS, Network
from ..core.model.text import printable
from ..core.runtime.errors import FileError
from ..core.runtime.memo import Memo
from ..core.runtime.progress import Cancelled, report
from .access import file_digest, make_folder, read_bytes, refusing, write_bytes
from .resources import RESOURCES, data_folder

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
MEGABYTES = 88
FOLDER_VARIABLE = "CLUSTERCRAFT_MODEL"
_A_DAY = 86_400
_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

_loading = threading.Lock()
_loaded: Memo[Network] = Memo()


class ModelError(FileError):
    """The model is missing or damaged."""


def _hub() -> ModuleType:
    # Both are read on import. A Xet download could not be cancelled.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    import huggingface_hub.constants

    # Some mirrors ask for a timeout of decades, which overflows the HTTP client's timer.
    huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT = min(huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT, _A_DAY)
    return huggingface_hub


def named_folder() -> Path | None:
    """Where the user says that the model is. Nothing else is then looked at, and nothing is fetched."""
    return Path(os.environ[FOLDER_VARIABLE]) if os.environ.get(FOLDER_VARIABLE) else None


def _flaw(path: Path) -> str:
    """Why this file is not the model, or nothing."""
    try:
        if path.stat().st_size // 10**6 == MEGABYTES and file_digest(path) == _SHA256:
            return ""
    except FileNotFoundError:
        return f"There is no {FILE} of {REPOSITORY} in {printable(str(path.parent))}"
    except OSError as error:
        return f"The content model {printable(str(path))} cannot be read ({error.strerror})"
    return f"The file {printable(str(path))} is damaged, or is not the model {REPOSITORY}"


def model_files() -> tuple[Path, ...]:
    """Where the model may be, in the order in which it is tried."""
    if folder := named_folder():
        return (folder / FILE,)
    cached = _hub().try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    places = [data_folder() / FILE]
    if isinstance(cached, str):
        places.append(Path(cached))
    return tuple(path for path in places if path.exists())


def _load(places: tuple[Path, ...]) -> Network:
    from safetensors import safe_open

    report("Loading the content model")
    flaw = "The content model is not on this computer"
    for path in places:
        if not (flaw := _flaw(path)):
            with safe_open(path, "numpy") as file:
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return Network({name: (RESOURCES / "network" / f"{name}.onnx").read_bytes() for name in GRAPHS}, weights)
    raise ModelError(f"{flaw}.")


def load_network() -> Network:
    """The network, which is loaded once. It is never fetched from here.

    Raises:
        ModelError: The model is missing or damaged.
    """
    with _loading:
        places = model_files()
        return _loaded.get(places, lambda: _load(places))


def has_model() -> bool:
    with suppress(ModelError):
        return bool(load_network())
    return False


def needs_fetching() -> bool:
    """Nothing is fetched in place of a named folder: what is wrong with that is raised."""
    if named_folder():
        load_network()
        return False
    return not has_model()


def copy_model_from(folder: Path) -> None:
    """Keeps a copy, so that the folder may be on a stick."""
    if flaw := _flaw(folder / FILE):
        raise ModelError(f"{flaw}.")
    with refusing("open", folder / FILE):
        content = read_bytes(folder / FILE)
    make_folder(data_folder())
    write_bytes(data_folder() / FILE, content)


class _Download(threading.Thread):
    """A thread of its own, so that a stalled connection holds up neither a cancel nor the end of the program."""

    def __init__(self) -> None:
        super().__init__(name="download", daemon=True)
        self.received, self.is_wanted = 0, True
        self.outcome: Future[str] = Future()

    def run(self) -> None:
        from tqdm import tqdm

        download = self

        class Progress(tqdm):  # type: ignore[type-arg]
            def __init__(self, **options: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: float | None = 1) -> None:
                download.received += int(n or 0)
                if not download.is_wanted:
                    raise Cancelled

        try:
            fetch = _hub().hf_hub_download
            logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
            # Forced, it replaces a damaged file, and fails at once when offline.
            path = fetch(REPOSITORY, FILE, revision=REVISION, token=False, force_download=True, tqdm_class=Progress)
            self.outcome.set_result(path)
        except (Exception, Cancelled) as error:
            self.outcome.set_exception(error)


def fetch_model() -> None:
    """Downloads the model into Hugging Face's cache, with progress. A cancel leaves no model half written."""
    download = _Download()
    download.start()
    try:
        while not wait([download.outcome], 0.05).done:
            report("Downloading the content model", min(download.received // 10**6, MEGABYTES - 1), MEGABYTES)
    finally:
        download.is_wanted = False
    error = download.outcome.exception()
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        raise ModelError(f"The content model could not be saved ({error.strerror}).") from error
    if error:
        raise ModelError(
            "The content model could not be downloaded from huggingface.co; "
            f"check the connection, or name a folder that holds its {FILE}."
        ) from error
    if _flaw(Path(download.outcome.result())):
        raise ModelError("The content model arrived damaged; try again.")


def ensure_model() -> None:
    """For a command or script that asks for content: fetches the model, unless it is here or a folder is named."""
    if needs_fetching():
        fetch_model()
        load_network()
