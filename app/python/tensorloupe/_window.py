import os
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from ._arrays import Values, is_path, tensor_of
from ._devices import DeviceChoice, name_of
from ._engine import FOLDER, native
from ._messages import with_python_errors
from ._pipeline import Pipeline

# The window may outlive Python, so a shell removes its files. They are arguments, never part of this text.
RUN_THEN_REMOVE = 'folder=$1; shift; "$@"; rm -rf -- "$folder"'


def _file_for(values: Values, stem: Path, layout: str | None) -> tuple[str, str | None]:
    """A file with the values, and their layout where the file does not state it."""
    if is_path(values):
        return (os.fspath(values) if os.fspath(values).startswith("@") else os.path.abspath(values)), None
    tensor = tensor_of(values, layout)
    # Only an image's format keeps alpha.
    is_image = tensor.has_alpha and tensor.layout == "hwc"
    path = stem.with_suffix(".tif" if is_image else ".npy")
    native.save(tensor, path, None)
    return str(path), None if is_image else tensor.layout


@with_python_errors
def show(
    x: Values, chain: Pipeline | None = None, *, against: Values = None, device: DeviceChoice = None
) -> None:
    """Opens the window on a copy of `x`, in a process of its own, and returns at once.

    Args:
        against: Values to compare the chain's result with.
    """
    if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")):
        raise RuntimeError("there is no display for the window")
    steps = (chain or Pipeline())._allowed()
    folder = Path(tempfile.mkdtemp(prefix="tensorloupe-"))
    try:
        steps.save(folder / "chain.json")
        file, layout = _file_for(x, folder / "input", steps.input.layout)
        words = [file, f"--pipeline={folder / 'chain.json'}", "--allow-kernels"]
        words += [f"--layout={layout}"] if layout else []
        words += [f"--device={name_of(device)}"] if device is not None else []
        if against is not None:
            file, layout = _file_for(against, folder / "against", None)
            words += [f"--against={file}"] + ([f"--against-layout={layout}"] if layout else [])
    except BaseException:
        shutil.rmtree(folder)
        raise
    # Importing OpenCV's wheel points this at plugins for another Qt.
    environment = {name: value for name, value in os.environ.items() if name != "QT_QPA_PLATFORM_PLUGIN_PATH"}
    command: list[str | Path] = [
        "sh",
        "-c",
        RUN_THEN_REMOVE,
        "sh",
        folder,
        FOLDER / "bin" / "tensorloupe",
        *words,
    ]
    window = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env=environment, start_new_session=True
    )
    threading.Thread(target=window.wait, daemon=True).start()
