"""A half-precision array met a wider operand, and the result is silently float32."""

import weakref
from functools import cached_property
from typing import Any

import jax
import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.report import Finding
from arrayscope.inspector.watch.expressions import Expression, Form, is_array, is_concrete
from arrayscope.links import Link


class HalfUpcast(Check):
    kind = "half-upcast"

    @cached_property
    def _explained(self) -> "weakref.WeakValueDictionary[int, Any]":
        """Wide arrays that come from a deliberate cast, or from an upcast already reported."""
        return weakref.WeakValueDictionary()

    @cached_property
    def _pending(self) -> dict[int, Finding]:
        """By line. Casting the result straight back shows that the upcast was meant."""
        return {}

    def evaluated(self, expression: Expression) -> None:
        result, line = expression.result, expression.site.line
        if expression.form is Form.HOST or not isinstance(result, jax.Array):
            return
        if expression.converts and dtypes.is_half(result.dtype):
            if line in self._pending and any(map(self._is_explained, expression.args[:1])):
                del self._pending[line]
            # What is cast down for use is a master copy, and meant to stay wide.
            for master in expression.args[:1]:
                if isinstance(master, jax.Array):
                    self._explained[id(master)] = master
            return
        if not _is_wide(result):
            return
        arrays = [a for a in expression.operands() or expression.arguments if is_array(a)]
        halves = [a for a in arrays if isinstance(a, jax.Array) and dtypes.is_half(a.dtype)]
        if any(map(self._is_explained, arrays)) or (halves and expression.converts):
            self._explained[id(result)] = result
        elif halves and expression.operands() and expression.form is not Form.UPDATE:
            half = halves[0]
            culprit = next((a for a in arrays if _widens(a, half)), None)
            if culprit is not None:
                self._explained[id(result)] = result
                if not _accumulates(expression, culprit):
                    self._pending.setdefault(line, self._finding(expression, half, culprit))

    def ended(self) -> None:
        # Once an array is wide it stays so, often through calls that hide where it came from.
        blamed: set[str] = set()
        for finding in self._pending.values():
            culprit = finding.link.params["right_kind"] if finding.link else ""
            if culprit != "array" or not blamed:
                self.session.report(finding)
            blamed.add(culprit)

    def _is_explained(self, array: Any) -> bool:
        return self._explained.get(id(array)) is array

    def _finding(self, expression: Expression, half: Any, culprit: Any) -> Finding:
        name, result = expression.text_of(culprit), expression.result.dtype
        if isinstance(culprit, jax.Array):
            kind, what = "array", f"a {culprit.dtype} array"
        elif isinstance(culprit, np.generic):
            kind, what = "numpy-scalar", f"a NumPy {culprit.dtype}, which is not weak"
        else:
            kind, what = "numpy-array", f"a NumPy array of {culprit.dtype}"
        fix = f"Cast `{name}` to {half.dtype} first, or cast explicitly if you mean {result}."
        if kind == "numpy-scalar":
            fix = f"Use a Python number, as in `float({name})`, which adapts to the array."
        op = expression.name.replace("truediv", "div").replace("multiply", "mul")
        params = {"left": str(half.dtype), "right": str(culprit.dtype), "right_kind": kind}
        params["op"] = op if op in evidence.PROMOTION_OPERATORS else "mul"
        for side, array in (("left", half), ("right", culprit)):
            if array.size and (is_concrete(array) or not isinstance(array, jax.Array)):
                params[f"{side}_values"] = evidence.number(np.asarray(array).flat[0])
        return self.finding(
            expression.site.line,
            f"`{expression.text_of(half)}` is {half.dtype}, but `{name}` is {what}, so the "
            f"result is {result} and takes {'twice' if result.itemsize == 4 else 'four times'} the "
            "memory.",
            fix,
            Link("promotion", params),
        )


def _is_wide(array: Any) -> bool:
    return dtypes.is_float(array.dtype) and array.dtype.itemsize > 2


def _widens(other: Any, half: Any) -> bool:
    weak = getattr(other, "weak_type", False)
    return dtypes.is_float(other.dtype) and other.dtype != half.dtype and not weak


def _accumulates(expression: Expression, wide: Any) -> bool:
    """Whether a wide total is being updated, as in `total += x`: it was wide and stays so."""
    adds = expression.name in ("add", "sub")
    return adds and expression.site.updates_itself and expression.args[0] is wide
