"""An array beside what it would be in wider precision, and the faults that may have touched it.

An operation that misbehaves only raises a `Suspect`. The suspect travels with the damage and is
dropped where the damage heals, as when an overflowed branch is masked out. It becomes a finding
if it still shows in a value that the script ends with.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property
from typing import Any

import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.numeric.indexing import Access
from arrayscope.inspector.numeric.operations import ELEMENTWISE
from arrayscope.inspector.report import Finding
from arrayscope.inspector.watch.sites import Site

_NOUNS = {
    "reduce_sum": "The sum",
    "cumsum": "The running sum",
    "scatter-add": "The sum at one index",
    "reduce_prod": "The product",
    "cumprod": "The running product",
    "dot_general": "The sum of products",
    "conv_general_dilated": "The sum of products",
    "iota": "The count",
}


class Trait(Flag):
    """What is known of where a value came from."""

    NONE = 0
    CONSTANT = auto()
    """A single Python or NumPy number."""
    TAIL = auto()
    """From an exponential, whose small values are expected to vanish."""
    POWER = auto()
    """A square or a higher power, scaled, like the later terms of a series."""
    SUMMED = auto()
    """Depends on a sum over many elements."""
    HASHED = auto()
    """Scrambled bits, which are expected to wrap."""
    ITERATED = auto()
    """From a feedback loop or a solver, so its last digits mean nothing."""
    CONVERGING = auto()
    """Moved by the steps of a feedback loop, so it may rightly tend to zero."""


@dataclass(eq=False)
class Value:
    real: Any
    """As JAX holds it: a NumPy array, or JAX's own array for random keys."""
    wide: Any = None
    """None where `real` is as good as anything known."""
    suspects: tuple["Suspect", ...] = ()
    traits: Trait = Trait.NONE
    lineage: int = 0
    """A bit for each operation that it went through."""
    sample: "Value | None" = None
    """Stands in for a large array, at the flat `positions`."""
    positions: Any = None
    trail: "Trail | None" = None
    notes: dict[str, Any] = field(default_factory=dict)
    """What a check wants to remember about this very array, by the check's kind."""

    def widened(self, dtype: Any = np.longdouble) -> Any:
        array = self.real if self.wide is None else self.wide
        return array if array.dtype == np.bool_ else dtypes.cast(array, dtype)

    def rearranged(self, move: Callable[[Any], Any]) -> "Value":
        """The same value with its elements moved or picked by `move`."""
        wide = None if self.wide is None else move(self.wide)
        return Value(move(self.real), wide, self.suspects, self.traits, self.lineage)

    def forget(self) -> None:
        """Call after changing `real` or `wide`."""
        for name in ("stored", "wrong", "harmed", "ruined"):
            vars(self).pop(name, None)

    @cached_property
    def stored(self) -> Any:
        """`real` in a dtype that NumPy can compute with and compare to `wide`."""
        wide = dtypes.wide_dtype(self.real.size) if self.wide is None else self.wide.dtype
        return dtypes.cast(self.real, wide)

    @cached_property
    def wrong(self) -> Any:
        """Where `real` is off by more than ordinary rounding."""
        if self.wide is None:
            return np.zeros(self.real.shape, bool)
        real, wide = self.stored, self.wide
        if not dtypes.is_float(self.real.dtype):
            return np.asarray(real != wide)
        close = abs(real - wide) < dtypes.tolerance(self.real.dtype) * abs(wide)
        return np.asarray(~(close | (real == wide) | ((real != real) & (wide != wide))))

    @cached_property
    def harmed(self) -> bool:
        return self.wide is not None and bool(self.wrong.any())

    @cached_property
    def ruined(self) -> bool:
        """Whether the error is large for the array as a whole, not just for a small element."""
        if not self.harmed or not dtypes.is_float(self.real.dtype):
            return self.harmed
        error = abs(self.stored - self.wide)[self.wrong].max()
        scale = abs(self.wide[np.isfinite(self.wide)]).max(initial=0)
        return not error <= dtypes.tolerance(self.real.dtype) * scale

    @property
    def broken(self) -> bool:
        """Whether it holds an inf or a nan that wider precision would not."""
        return self.harmed and bool((self.wrong & ~np.isfinite(self.stored)).any())

    @property
    def unseen(self) -> bool:
        """Whether it comes straight from steps of a loop that were not followed."""
        return Trait.ITERATED in self.traits and self.wide is None and not self.lineage

    @property
    def blamed(self) -> bool:
        """Whether a known fault already accounts for its error."""
        return self.harmed and any(not suspect.faint for suspect in self.suspects)


@dataclass(eq=False)
class Step:
    """One primitive operation, done."""

    name: str
    params: Mapping[str, Any]
    inputs: list[Value]
    out: Value
    site: Site
    key: Any
    """The same whenever this operation of this expression runs again."""
    repeats: int = 1
    """How many steps the loops around it have taken."""
    access: Access | None = None
    host: Any = None
    """The Python or NumPy operand, if this step is its conversion to a JAX dtype."""

    def operands(self, where: Any) -> list[Any]:
        """The stored inputs of an elementwise step, at the first place where `where` holds."""
        return [first(value.real, where) for value in self.inputs]

    def describe(self, where: Any) -> str:
        """What was computed there, to begin a sentence with."""
        if self.name in ELEMENTWISE:
            return evidence.formula(self.name, self.params, self.operands(where))
        return _NOUNS.get(self.name, "The result")

    @property
    def blamed(self) -> bool:
        return any(value.blamed for value in self.inputs)


@dataclass(eq=False)
class Suspect:
    finding: Finding
    faint: bool = False
    """Common in correct code, so any other suspect is the better explanation."""
    benign: bool = False
    """To be expected where it arose, so it counts only if it leads to an inf or a nan."""

    def reaches(self, step: Step) -> bool:
        """Whether the damage passes from an input of `step` to its result."""
        return step.out.harmed

    def shows(self, value: Value) -> bool:
        """Whether the damage matters, if the script ends with `value`."""
        return value.ruined


@dataclass(eq=False)
class Trail:
    """The suspects that show in an array that the script holds."""

    suspects: list[Suspect]
    consumed: bool = False


def first(array: Any, where: Any) -> Any:
    """The element of `array`, broadcast, at the first place where `where` holds."""
    where = np.asarray(where)
    return np.broadcast_to(array, where.shape)[np.unravel_index(where.argmax(), where.shape)]


def merged(value: Value) -> bool:
    """Whether numbers that differ were stored as equal, more often than chance explains."""
    if value.wide is None or value.real.size < 2:
        return False
    distinct = len(np.unique(value.wide.astype(np.float64)))
    return len(np.unique(value.stored)) < 0.9 * distinct


def distinct(suspects: list[Suspect]) -> tuple[Suspect, ...]:
    """The first suspect of each kind from each line, so that a loop does not pile them up."""
    firsts: dict[Any, Suspect] = {}
    for suspect in suspects:
        firsts.setdefault((suspect.finding.kind, suspect.finding.line, suspect.faint), suspect)
    return tuple(firsts.values())


def to_host(array: Any, copy: bool = True) -> Any:
    """A NumPy array; random keys stay as they are. A view that is kept would defeat donation."""
    if dtypes.family(array.dtype) == "other":
        return array
    return np.array(array) if copy else np.asarray(array)
