"""Getting the pretrained weights. Nothing else in nnviz makes a connection."""

from pathlib import Path
from typing import Any

from nnviz.data.pretrained import MODEL, NAME
from nnviz.data.pretrained.frozen import Frozen
from nnviz.data.tables.cells import Cancelled, Watcher, unwatched
from nnviz.problems import InputError, check_file

REVISION = "76b303ec28c466e9df37f4745dfb7aef20ab87ae"
FILE, BYTES = "model.safetensors", 10_241_912
NOTICE = (
    f"The pretrained network, {NAME}, is a download of {BYTES / 1e6:.0f} MB from the Hugging Face "
    "hub. It is needed only once. Nothing of yours is sent."
)


def downloaded() -> Path | None:
    """Where the weights are on this computer, if they were ever downloaded."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(MODEL, FILE, revision=REVISION)
    return Path(found) if isinstance(found, str) else None


def frozen_network(folder: Path | None = None, watcher: Watcher = unwatched) -> Frozen:
    """From the user's folder, or else from the hub."""
    path = _file_in(folder) if folder else downloaded() or _download(watcher)
    try:
        check_file(path)
        return Frozen.read(path.read_bytes())
    except (InputError, OSError) as error:
        raise InputError(f"Cannot use {path}. {getattr(error, 'strerror', error)}") from None


def _file_in(folder: Path) -> Path:
    if folder.suffix == ".safetensors":
        return folder
    for path in folder / FILE, *sorted(folder.glob("*.safetensors")):
        if path.is_file():
            return path
    raise InputError(f"{folder} has no {FILE}. It should be that of {MODEL}.")


def _download(watcher: Watcher) -> Path:
    from huggingface_hub import constants, hf_hub_download
    from tqdm import tqdm

    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_DISABLE_XET = True  # Only a plain download can be cancelled.
    constants.HF_HUB_DISABLE_SYMLINKS = True  # Windows seldom allows them, and the client warns.
    constants.DOWNLOAD_CHUNK_SIZE = 100_000  # Or it would all come in one piece, unwatched.

    class Progress(tqdm):  # type: ignore[type-arg]
        def __init__(self, *_: Any, initial: int = 0, **__: Any) -> None:
            super().__init__(initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            watcher(min(self.n / BYTES, 1))

    try:
        path = hf_hub_download(MODEL, FILE, revision=REVISION, token=False, tqdm_class=Progress)
    except Cancelled:
        raise
    except Exception as error:  # The client lets those of its HTTP library through.
        raise InputError(
            "The pretrained network could not be downloaded. Check the connection and the free "
            f"space, or name a folder that has the {FILE} of {MODEL}."
        ) from error
    return Path(path)
