from dataclasses import dataclass

from ._arrays import Values, tensor_of
from ._comparison import check_tolerances
from ._devices import DeviceChoice, name_of
from ._engine import native
from ._messages import in_python_terms, with_python_errors
from ._pipeline import Pipeline


@dataclass(frozen=True)
class Candidate:
    changes: list[str]
    pipeline: Pipeline
    """The chain with those changes."""
    match: bool
    max_abs: float
    outcome: str
    """What then remains, in words."""

    def __str__(self) -> str:
        return "\n   ".join([*self.changes, f"Then: {self.outcome}."])


@dataclass(frozen=True, repr=False)
class Explanation:
    conclusion: str
    given: Candidate
    """The chain as it was given."""
    candidates: list[Candidate]
    """Best first."""

    def __repr__(self) -> str:
        numbered = (f"{number}. {each}" for number, each in enumerate(self.candidates, 1))
        return "\n".join([f"As given: {self.given.outcome}.", self.conclusion, *numbered])


@with_python_errors
def explain(
    x: Values,
    chain: Pipeline | None,
    dump: Values,
    device: DeviceChoice = None,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    against_layout: str | None = None,
) -> Explanation:
    """Finds the changes to the chain that best reproduce `dump` from `x`. With no chain, it finds the whole.

    Args:
        atol, rtol, against_layout: As for `compare`.
    """
    check_tolerances(atol, rtol)
    steps, tensor = (chain or Pipeline())._bound(x)
    against = tensor_of(dump, against_layout, None, True)
    conclusion, given, found = native.explain(tensor, steps, against, name_of(device), atol, rtol)
    candidates = [
        Candidate(
            [in_python_terms(each) for each in changes], Pipeline._of(own, None), match, max_abs, outcome
        )
        for changes, own, match, max_abs, outcome in [given, *found]
    ]
    return Explanation(in_python_terms(conclusion), candidates[0], candidates[1:])
