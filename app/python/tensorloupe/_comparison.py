from dataclasses import dataclass, field

from ._arrays import Values, tensor_of
from ._engine import native
from ._messages import in_python_terms, with_python_errors


@dataclass(frozen=True, repr=False)
class Comparison:
    """How A differs from B. It is true where they match."""

    match: bool
    verdict: str
    """Such as "identical", "within tolerance", "different" or "same values, other layout"."""
    conclusion: str
    max_abs: float
    rmse: float
    psnr: float
    ssim: float | None
    mismatches: int
    """The elements that differ at all."""
    past_tolerance: int
    worst: tuple[int, ...] | None
    """The index in A of the largest difference."""
    _details: native.Comparison = field(compare=False)

    def __bool__(self) -> bool:
        return self.match

    def __repr__(self) -> str:
        rows = self._details.table()
        width = max(len(name) for name, _ in rows)
        return "\n".join([self.conclusion, *(f"  {name:<{width}}  {figure}" for name, figure in rows)])

    def _repr_html_(self) -> str:
        return in_python_terms(self._details.html())


def check_tolerances(atol: float | None, rtol: float | None) -> None:
    for name, bound in (("atol", atol), ("rtol", rtol)):
        if bound is not None and not bound >= 0:
            raise ValueError(f"{name} must be 0 or more, not {bound}")


@with_python_errors
def compare(
    a: Values,
    b: Values,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    layout: str | None = None,
    against_layout: str | None = None,
) -> Comparison:
    """Compares two arrays, tensors or files, as `tensorloupe compare` does. Other sizes raise ValueError.

    Args:
        atol, rtol: A may be off by atol + rtol * |B|. By default integers must be equal, and floats may
            differ by the rounding of the coarser type.
        layout, against_layout: The axes of A and of B, in place of the guess.
    """
    check_tolerances(atol, rtol)
    details = native.compare(
        tensor_of(a, layout, None, True), tensor_of(b, against_layout, None, True), atol, rtol
    )
    figures = details.figures()
    figures["conclusion"] = in_python_terms(figures["conclusion"])
    return Comparison(**figures, _details=details)
