"""A compiled function gave another answer than its operations do one at a time."""

import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np

from arrayscope.inspector import budget, evidence
from arrayscope.inspector.check import Check, Dispatch
from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.numeric.values import Trait, Value, first
from arrayscope.inspector.report import Finding
from arrayscope.inspector.watch.expressions import Expression, holds, is_concrete
from arrayscope.inspector.watch.sites import Site
from arrayscope.links import Link

_EXACT_TESTS = ("eq", "ne", "equal", "not_equal", "array_equal", "assert_array_equal")
_SIZES = ("abs", "absolute", "norm", "pow", "square", "max", "allclose")
_MOST_EAGER_RUNS = 3
_MOST_OPERATIONS = 100
_FIX = (
    "Do not rely on how intermediate results are rounded: use a stable form of the formula, and "
    "compare with a tolerance."
)
_LINK = Link("precision", {"view": "jit"})


@dataclass
class _Candidate:
    """A result in which the replay, which is NumPy's work, and the compiled function differ."""

    line: int
    closed: Any
    inputs: list[Any]
    position: int
    model: Value
    jitted: Value

    @property
    def decisive(self) -> bool:
        """Whether a fault makes one way wrong. Noise where zero is due differs anyway."""
        model, jitted = self.model, self.jitted
        if model.broken != jitted.broken:
            return True
        return bool(model.blamed and model.ruined != jitted.ruined and model.widened().any())


class JitEagerMismatch(Check):
    kind = "jit-eager-mismatch"
    _difference: tuple[Any, Finding] | None = None

    @cached_property
    def _candidates(self) -> dict[Any, _Candidate]:
        return {}

    @cached_property
    def _run_eagerly(self) -> set[Site]:
        return set()

    def dispatched(self, dispatch: Dispatch) -> None:
        self._run_eagerly.add(dispatch.site)
        if not dispatch.scripted or dispatch.name != "jit":
            return
        for position, (eager, jitted) in enumerate(
            zip(dispatch.replayed, dispatch.results, strict=True)
        ):
            jitted.notes[self.kind] = dispatch.site.line
            comparable = dtypes.family(eager.real.dtype) in ("bool", "int", "float")
            if not comparable or eager.real.size > budget.WHOLE_ELEMENTS:
                continue
            if Trait.ITERATED in eager.traits or not _differ(eager.real, jitted.real):
                continue
            if (eager.suspects or not (eager.ruined and jitted.ruined)) and _is_small(dispatch):
                closed, inputs = dispatch.params["jaxpr"], [v.real for v in dispatch.inputs]
                candidate = _Candidate(dispatch.site.line, closed, inputs, position, eager, jitted)
                self._candidates.setdefault(closed, candidate)

    def evaluated(self, expression: Expression) -> None:
        """An exact comparison makes even the last digit matter."""
        if self._difference and holds(expression.args, self._difference[0]()):
            # Taking the size of a difference is a comparison with a tolerance.
            self._difference = None if expression.name in _SIZES else self._difference
        if expression.name not in (*_EXACT_TESTS, "sub") or len(expression.args) < 2:
            return
        if not all(map(is_concrete, expression.args[:2])):
            return
        values = map(self.session.store.recall, expression.args[:2])
        eager, jitted = sorted(values, key=lambda value: self.kind in value.notes)
        if self.kind in eager.notes or self.kind not in jitted.notes:
            return
        if eager.wide is None or jitted.wide is None or eager.real.shape != jitted.real.shape:
            return
        where = (eager.real != jitted.real) & (eager.real == eager.real)
        if where.any() and np.allclose(eager.wide, jitted.wide, rtol=1e-13, atol=0):
            line = jitted.notes[self.kind]
            clause = f", which line {expression.site.line} does not allow for"
            finding = self._finding(line, eager.real, jitted.real, where, clause)
            if expression.name == "sub":
                self._difference = weakref.ref(expression.result), finding
            else:
                self.session.report(finding)

    def ended(self) -> None:
        if self._difference and self._difference[0]() is not None:
            self.session.report(self._difference[1])
        for candidate in list(self._candidates.values())[:_MOST_EAGER_RUNS]:
            sites = set(map(self.session.sites.of_equation, candidate.closed.jaxpr.eqns))
            if candidate.decisive or sites & self._run_eagerly:
                self._confirm(candidate)

    def _confirm(self, candidate: _Candidate) -> None:
        """JAX has the last word on what running one operation at a time gives."""
        closed, jitted = candidate.closed, candidate.jitted.real
        results = jax.core.eval_jaxpr(closed.jaxpr, closed.consts, *candidate.inputs)
        eager = np.asarray(results[candidate.position])
        if _differ(eager, jitted):
            causes = [suspect.finding for suspect in candidate.model.suspects]
            line = causes[0].line if causes else candidate.line
            where = _against(eager, jitted).wrong | _against(jitted, eager).wrong
            self.session.report(self._finding(line, eager, jitted, where, ""))
            self.session.explained |= {(cause.kind, cause.line) for cause in causes}

    def _finding(self, line: int, eager: Any, jitted: Any, where: Any, clause: str) -> Finding:
        slow, fast = (evidence.number(first(array, where)) for array in (eager, jitted))
        message = (
            f"Under jit the result is {fast}, and one operation at a time it is {slow}"
            f"{evidence.share(where)}{clause}: the compiler fuses and simplifies arithmetic."
        )
        return self.finding(line, message, _FIX, _LINK)


def _is_small(dispatch: Dispatch) -> bool:
    """Whether JAX can run it again, compiling each operation on its own."""
    sizes = sum(value.real.size for value in dispatch.inputs)
    short = len(dispatch.params["jaxpr"].jaxpr.eqns) <= _MOST_OPERATIONS
    return short and sizes <= budget.WHOLE_ELEMENTS and not dispatch.has_callbacks


def _against(real: Any, reference: Any) -> Value:
    return Value(real, Value(reference).widened(dtypes.wide_dtype(real.size)))


def _differ(one: Any, other: Any) -> bool:
    return one.tobytes() != other.tobytes() and _against(one, other).ruined
