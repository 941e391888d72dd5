import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol, Self, overload

import numpy as np
from numpy.typing import NDArray

from ._arrays import Alpha, Path, Values, is_path, read_file, tensor_of
from ._devices import DeviceChoice, name_of
from ._engine import native
from ._messages import warn_of, with_python_errors
from ._operations import Operations


def _as_json(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Sequence):
        return list(value)
    raise TypeError(f"a step cannot take a {type(value).__name__}")


class _Opener(Protocol):
    def __call__(self, path: Path, *, allow_kernels: bool = False) -> "Pipeline":
        ...


class _Load:
    """Pipeline.load(path) opens a pipeline, and chain.load(file=...) adds a step that loads a tensor."""

    @overload
    def __get__(self, chain: None, owner: type["Pipeline"]) -> _Opener:
        ...

    @overload
    def __get__(self, chain: "Pipeline", owner: type["Pipeline"]) -> Callable[..., "Pipeline"]:
        ...

    def __get__(self, chain: "Pipeline | None", owner: type["Pipeline"]) -> Callable[..., "Pipeline"]:
        return owner._open if chain is None else chain._load


class Pipeline(Operations):
    """A list of steps. It never changes: each operation's method returns a longer one.

    Its arguments say how the input is read, as those of `load` do.
    """

    load = _Load()

    @with_python_errors
    def __init__(
        self,
        *,
        layout: str | None = None,
        raw: str | None = None,
        stored_orientation: bool = False,
        palette_indices: bool = False,
    ) -> None:
        self._steps = native.Pipeline(native.InputOptions(layout, raw, stored_orientation, palette_indices))
        # The file that it came from, until its kernels are allowed.
        self._untrusted: str | None = None

    @classmethod
    def _of(cls, steps: native.Pipeline, untrusted: str | None) -> Self:
        made = cls.__new__(cls)
        made._steps, made._untrusted = steps, untrusted
        return made

    @classmethod
    @with_python_errors
    def _open(cls, path: Path, *, allow_kernels: bool = False) -> Self:
        """Opens a pipeline file, a Hugging Face preprocessor_config.json or a timm config.json.

        Args:
            allow_kernels: Let it run the kernels that it names, which can do whatever a program can.
        """
        os.stat(path)
        steps = native.Pipeline.load(path)
        return cls._of(steps, os.fspath(path) if steps.names_users_code and not allow_kernels else None)

    @with_python_errors
    def _with_step(self, operation: str, values: dict[str, Any]) -> Self:
        given = {key: value for key, value in values.items() if value is not None}
        if isinstance(given.get("from"), str):
            given["from"] = [given["from"]]
        text = json.dumps(given, default=_as_json, allow_nan=False)
        return self._of(self._steps.with_step(operation, text), self._untrusted)

    @with_python_errors
    def step(self, text: str) -> Self:
        """Adds a step as the command line writes it: "resize size=224 method=area"."""
        return self._of(self._steps.with_step_text(text), self._untrusted)

    @with_python_errors
    def set(self, text: str) -> Self:
        """Changes one value of the step with that name or number: "2.sigma=1.5"."""
        return self._of(self._steps.with_setting(text), self._untrusted)

    @with_python_errors
    def save(self, path: Path) -> None:
        """Writes a pipeline file, for the window and the commands."""
        self._steps.save(os.path.abspath(path))

    def _allowed(self, allow_kernels: bool = False) -> native.Pipeline:
        if self._untrusted and not allow_kernels and self._steps.runs_users_code:
            raise ValueError(
                f"{self._untrusted} holds a kernel of its own, which can do whatever a program can; "
                "read it, and then load it with allow_kernels=True"
            )
        return self._steps

    def _bound(
        self, x: Values, layout: str | None = None, alpha: Alpha | None = None, allow_kernels: bool = False
    ) -> tuple[native.Pipeline, native.Tensor]:
        steps = self._allowed(allow_kernels)
        if not is_path(x):
            return steps, tensor_of(x, layout or steps.input.layout, alpha)
        if layout or alpha:
            raise ValueError("layout and alpha describe an array; for a file, give Pipeline() the layout")
        tensor = read_file(x, steps.input)
        warn_of(tensor.notes)
        return steps.for_input(x), tensor

    @overload
    def run(
        self,
        x: Values,
        device: DeviceChoice = None,
        *,
        take: None = None,
        layout: str | None = None,
        alpha: Alpha | None = None,
        allow_kernels: bool = False,
    ) -> NDArray[Any]:
        ...

    @overload
    def run(
        self,
        x: Values,
        device: DeviceChoice = None,
        *,
        take: str | Sequence[str],
        layout: str | None = None,
        alpha: Alpha | None = None,
        allow_kernels: bool = False,
    ) -> dict[str, NDArray[Any]]:
        ...

    @with_python_errors
    def run(
        self,
        x: Values,
        device: DeviceChoice = None,
        *,
        take: str | Sequence[str] | None = None,
        layout: str | None = None,
        alpha: Alpha | None = None,
        allow_kernels: bool = False,
    ) -> NDArray[Any] | dict[str, NDArray[Any]]:
        """Gives the last step's result, with the same bytes as `tensorloupe run` on that device.

        Args:
            x: An array, a CPU tensor or a file.
            device: An index, "gpu", "cpu", "reference" or a part of a name. Default: the best one.
            take: Names of steps, or of a model's layers such as "net/*", whose results come back in a dict.
            layout: The array's axes, such as "nchw", in place of the guess.
            alpha: What the array's last channel is. Without it, steps treat that like any other.
            allow_kernels: As for Pipeline.load.
        """
        steps, tensor = self._bound(x, layout, alpha, allow_kernels)
        wanted = [take] if isinstance(take, str) else list(take or [])
        results, names, notes, printed = steps.run(tensor, name_of(device), wanted)
        if printed:
            sys.stderr.write(printed)
        warn_of(notes)
        arrays = [np.asarray(each) for each in results]
        return arrays[0] if take is None else dict(zip(names, arrays))

    def __call__(self, x: Values) -> NDArray[Any]:
        """Runs on the default device, so that a chain can stand where a transform is wanted."""
        return self.run(x)

    @with_python_errors
    def export(
        self,
        x: Values,
        path: Path,
        kind: Literal["onnx", "opencl"] = "onnx",
        *,
        device: DeviceChoice = None,
        replace: bool = False,
    ) -> float:
        """As `tensorloupe export`, for inputs like `x`. Returns how far its result may differ on `x`."""
        steps, tensor = self._bound(x)
        max_abs, notes = steps.export(tensor, name_of(device), kind, path, replace)
        warn_of(notes)
        return max_abs

    def __repr__(self) -> str:
        return self._steps.expression()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pipeline) and self._steps.equals(other._steps)

    def __hash__(self) -> int:
        return hash(self._steps.format())

    def __getstate__(self) -> tuple[str, str | None]:
        return self._steps.format(), self._untrusted

    def __setstate__(self, state: tuple[str, str | None]) -> None:
        self._steps, self._untrusted = native.Pipeline.parse(state[0]), state[1]


@with_python_errors
def bench(x: Values, chain: Pipeline, device: DeviceChoice = None, *, repeat: int = 20) -> dict[str, Any]:
    """Times the chain and each step, and gives what `tensorloupe bench --json` prints for one device."""
    if repeat < 1:
        raise ValueError(f"repeat must be at least 1, not {repeat}")
    steps, tensor = chain._bound(x)
    figures: dict[str, Any] = json.loads(steps.bench(tensor, name_of(device), repeat))["devices"][0]
    return figures
