"""Assertions for pytest and unittest."""

from ._arrays import Values
from ._comparison import compare
from ._explanation import explain

__all__ = ["assert_close"]


def _cause_of(actual: Values, expected: Values, atol: float | None, rtol: float | None) -> str:
    try:
        found = explain(actual, None, expected, atol=atol, rtol=rtol)
    except (ValueError, RuntimeError) as error:
        return f"No cause could be looked for: {error}"
    if not found.candidates:
        return "No usual cause takes A to B."
    return f"To get from A to B:\n   {found.candidates[0]}"


def assert_close(
    actual: Values, expected: Values, *, atol: float | None = None, rtol: float | None = None
) -> None:
    """Raises AssertionError unless `compare` finds a match. It says where the two differ, and why."""
    __tracebackhide__ = True
    try:
        found = compare(actual, expected, atol=atol, rtol=rtol)
    except ValueError as error:
        where = f"They cannot be compared: {error}"
    else:
        if found.match:
            return
        where = repr(found)
        if found.mismatches:
            where += f"\nThe largest difference is at {list(found.worst or ())}."
            where += f" It is {found._details.remainder()}."
    raise AssertionError(
        f"A is the actual array, and B the expected.\n{where}\n{_cause_of(actual, expected, atol, rtol)}"
    )
