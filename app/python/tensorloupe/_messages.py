"""The engine's notes and errors, in Python's terms."""

import functools
import inspect
import re
import warnings
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

from ._engine import with_missing_packages

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

FLAGS = [
    (r"--step '([^']*)'", r'.step("\1")'),
    (r"--set ([^\s)]+)", r'.set("\1")'),
    (r"--(against-)?layout ([nchw]+)\b", r'\1layout="\2"'),
    (r"--(against-)?(layout|raw)\b", r"\1\2="),
    (r"against-(?=layout=)", "against_"),
    (r"--palette-indices", "palette_indices=True"),
    (r"--stored-orientation", "stored_orientation=True"),
    (r"--force\b", "replace=True"),
]


class Note(UserWarning):
    """Something to know about work that succeeded, such as values that were clipped."""


def in_python_terms(text: str) -> str:
    for flag, argument in FLAGS:
        text = re.sub(flag, argument, text)
    return text


def warn_of(notes: Iterable[str]) -> None:
    """Each warning points at the line that called the package."""
    for text in notes:
        level, frame = 1, inspect.currentframe()
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(in_python_terms(text), Note, stacklevel=level)


def with_python_errors(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    @functools.wraps(function)
    def wrapped(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except ValueError as error:
            if type(error) is ValueError:
                error.args = (in_python_terms(str(error)),)
            raise
        except ImportError as error:
            raise with_missing_packages(error) from None

    return wrapped
