"""Finds the operations that did not run in the audited format, which keep it from passing.

A cast to float32 that the user wrote is mixed precision on purpose, and is not counted.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jax.extend import core

from arrayscope.auditing.formats import Format
from arrayscope.auditing.subject import Subject, TracedCall
from arrayscope.engine import dtypes, jaxprs, walk
from arrayscope.engine.dtypes import DType
from arrayscope.engine.operations import CONVERT, EXACT
from arrayscope.inspector.code.sites import Site


class DtypeOrigin(NamedTuple):
    """An array's dtype, and how it came to have one other than the audited format."""

    dtype: DType
    is_captured: bool = False
    """Whether the function captured it, and has computed nothing from it since."""
    widened_at: Site | None = None
    """Where it was implicitly promoted out of the format."""
    is_accounted_for: bool = False
    """Whether it descends from a user's cast or a reported gap, so that promotion is expected."""


class Coverage:
    """Collects the lines that leave the format `fmt`. Call `see` for each operation of a run."""

    def __init__(self, fmt: Format) -> None:
        self._dtype = fmt.dtype
        self._gaps: dict[str, dict[int, None]] = {}
        self._has_computed = False
        self._wide_lines: dict[int, None] = {}

    def see(
        self, name: str, site: Site, inputs: Sequence[DtypeOrigin], dtype: DType, is_backward: bool
    ) -> DtypeOrigin:
        """The origin of an operation's result, which is of `dtype`."""
        widened_at = next((one.widened_at for one in inputs if one.widened_at is site), None)
        self.hand_on(one for one in inputs if one.widened_at is not site)
        if not self._is_other(dtype):
            self._has_computed |= dtype == self._dtype and name not in EXACT
            return DtypeOrigin(dtype)
        is_captured = any(one.is_captured and self._is_other(one.dtype) for one in inputs)
        if name not in EXACT and name != CONVERT:
            self._note_arithmetic(name, site, dtype, is_captured)
            if is_captured:
                return DtypeOrigin(dtype, is_accounted_for=True)
        leaves_format = dtypes.is_float(dtype) and any(x.dtype == self._dtype for x in inputs)
        is_asked = leaves_format and (site.names_dtype or site.mentions(r"float(32|64)"))
        # A backward pass only mirrors the dtypes of the forward one.
        if is_asked or is_backward or any(one.is_accounted_for for one in inputs):
            return DtypeOrigin(dtype, is_captured, is_accounted_for=True)
        return DtypeOrigin(dtype, is_captured, site if leaves_format else widened_at)

    def hand_on(self, origins: Iterable[DtypeOrigin]) -> None:
        """Reports promoted values that escape their expression. That spares `jnp.mean`, which sums
        in float32 but casts the result back."""
        for one in origins:
            if one.widened_at:
                self.note(f"the values became {one.dtype} on", one.widened_at)

    def note(self, what: str, site: Site) -> None:
        self._gaps.setdefault(what, {})[site.line] = None

    def gaps(self) -> list[str]:
        """What left the format and on which lines, as clauses. Captured arrays come first."""
        gaps = self._gaps
        if self._wide_lines and not (self._has_computed or gaps):
            gaps = {"only the arguments were cast, and all is wider on": self._wide_lines}
        order = sorted(gaps, key=lambda what: "captured" not in what)
        return [f"{what} {_lines(sorted(gaps[what]))}" for what in order]

    def _note_arithmetic(self, name: str, site: Site, dtype: DType, is_captured: bool) -> None:
        self._wide_lines[site.line] = None
        if is_captured:
            self.note("captured arrays were never cast, on", site)
        elif jaxprs.is_foreign(name):
            self.note(f"the call ran in {dtype} on", site)
        elif not dtypes.is_float(dtype) or dtype.itemsize < 4:
            self.note(f"the arithmetic is in {dtype} on", site)

    def _is_other(self, dtype: DType) -> bool:
        """Whether computing in `dtype` leaves the format untested. For float32: a wider one."""
        if self._dtype.itemsize < 4:
            return dtypes.is_inexact(dtype) and dtype != self._dtype
        return dtypes.is_float(dtype) and dtype.itemsize > self._dtype.itemsize


def gaps_in(subject: Subject, program: TracedCall, fmt: Format) -> list[str]:
    """The `Coverage.gaps` of a program, from its jaxpr alone, so that every branch is included."""
    coverage = Coverage(fmt)
    around: list[core.JaxprEqn] = []

    def constant(_: object, aval: jaxprs.Aval, __: object) -> DtypeOrigin:
        return DtypeOrigin(aval.dtype, is_captured=aval.size > 1)

    def inner(closed: jaxprs.Jaxpr, inputs: Sequence[DtypeOrigin]) -> list[DtypeOrigin]:
        return walk.equations(closed, inputs, equation, constant)

    def results(eqn: core.JaxprEqn, inputs: list[DtypeOrigin]) -> list[DtypeOrigin]:
        name, params, site = eqn.primitive.name, eqn.params, subject.site_of(around)
        if str(params.get("name")).startswith(jaxprs.STAND_IN):
            coverage.note(f"JAX has no {fmt.name} kernel for", site)
        elif call := jaxprs.called(name, params, inputs):
            return inner(*call)
        elif name == "shard_map":
            return inner(params["jaxpr"], inputs)
        elif name == "cond":
            for branch in params["branches"]:
                coverage.hand_on(inner(branch, inputs[1:]))
        elif loop := jaxprs.loop_of(eqn):
            _, fixed, carry, scanned = loop.split(inputs)
            coverage.hand_on(inner(loop.body, [*fixed, *carry, *scanned]))
        else:
            is_backward = any(jaxprs.is_backward(x.source_info.name_stack) for x in around)
            types = (jaxprs.aval_of(var).dtype for var in eqn.outvars)
            return [coverage.see(name, site, inputs, dtype, is_backward) for dtype in types]
        return [DtypeOrigin(jaxprs.aval_of(var).dtype) for var in eqn.outvars]

    def equation(eqn: core.JaxprEqn, inputs: list[DtypeOrigin]) -> list[DtypeOrigin]:
        around.append(eqn)
        found = results(eqn, inputs)
        around.pop()
        return found

    coverage.hand_on(
        inner(program.closed, [DtypeOrigin(x.dtype) for x in subject.types(fmt.dtype)])
    )
    return coverage.gaps()


def _lines(numbers: Sequence[int], most: int = 3) -> str:
    if not (numbers := [number for number in numbers if number]):
        return "an unknown line"
    more = f" and {len(numbers) - most} more" if numbers[most:] else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:most]))}{more}"
