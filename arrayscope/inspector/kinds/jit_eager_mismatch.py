"""A compiled function gave another answer than its operations do one at a time."""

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
from arrayscope.inspector.watch.expressions import Expression, is_concrete
from arrayscope.inspector.watch.sites import Site
from arrayscope.links import Link

_EXACT_TESTS = ("eq", "ne", "equal", "not_equal", "array_equal", "assert_array_equal")
_MOST_EAGER_RUNS = 3
_FIX = (
    "Do not rely on how intermediate results are rounded: use a stable form of the formula, and "
    "compare with a tolerance."
)
_LINK = Link("precision", {"view": "jit"})


@dataclass
class _Candidate:
    finding: Finding
    sites: set[Site]
    symptoms: set[tuple[str, int]]
    needs_both: bool
    """Whether it counts only if the script ran the function both ways."""


class JitEagerMismatch(Check):
    kind = "jit-eager-mismatch"
    _eager_runs = 0

    @cached_property
    def _candidates(self) -> list[_Candidate]:
        return []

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
            if eager.suspects or not (eager.ruined and jitted.ruined):
                self._confirm(dispatch, position)

    def evaluated(self, expression: Expression) -> None:
        """An exact comparison makes even the last digit matter."""
        if expression.name not in _EXACT_TESTS or len(expression.args) < 2:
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
            clause = f", so the exact comparison on line {expression.site.line} fails"
            self.session.report(self._finding(line, eager.real, jitted.real, where, clause))

    def ended(self) -> None:
        for candidate in self._candidates:
            if not candidate.needs_both or candidate.sites & self._run_eagerly:
                self.session.report(candidate.finding)
                self.session.explained |= candidate.symptoms

    def _confirm(self, dispatch: Dispatch, position: int) -> None:
        """The replay is NumPy's work, so JAX has the last word on what eager gives."""
        if self._eager_runs == _MOST_EAGER_RUNS or dispatch.has_callbacks:
            return
        self._eager_runs += 1
        closed, model = dispatch.params["jaxpr"], dispatch.replayed[position]
        arrays = [value.real for value in dispatch.inputs]
        eager = np.asarray(jax.core.eval_jaxpr(closed.jaxpr, closed.consts, *arrays)[position])
        jitted = dispatch.results[position]
        if not _differ(eager, jitted.real):
            return
        causes = [suspect.finding for suspect in model.suspects]
        line = causes[0].line if causes else dispatch.site.line
        where = _wrong(eager, jitted.real) | _wrong(jitted.real, eager)
        # A result that should be zero is left with noise, and so is one that both get wrong.
        decisive = model.suspects and model.ruined != jitted.ruined and model.widened().any()
        sites = {self.session.sites.of_equation(eqn) for eqn in closed.jaxpr.eqns}
        self._candidates.append(
            _Candidate(
                self._finding(line, eager, jitted.real, where, ""),
                {site for site in sites if site is not None},
                {(cause.kind, cause.line) for cause in causes},
                needs_both=not (decisive and (model.broken or jitted.broken or not _faint(model))),
            )
        )

    def _finding(self, line: int, eager: Any, jitted: Any, where: Any, clause: str) -> Finding:
        slow, fast = (evidence.number(first(array, where)) for array in (eager, jitted))
        message = (
            f"Under jit the result is {fast}, and one operation at a time it is {slow}"
            f"{evidence.share(where)}{clause}: the compiler fuses and simplifies arithmetic."
        )
        return self.finding(line, message, _FIX, _LINK)


def _faint(value: Value) -> bool:
    return all(suspect.faint for suspect in value.suspects)


def _against(real: Any, reference: Any) -> Value:
    return Value(real, Value(reference).widened(dtypes.wide_dtype(real.size)))


def _wrong(real: Any, reference: Any) -> Any:
    return _against(real, reference).wrong


def _differ(one: Any, other: Any) -> bool:
    return one.tobytes() != other.tobytes() and _against(one, other).ruined
