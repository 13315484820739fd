"""A value was written into an array whose dtype cannot hold it."""

from typing import Any

import jax
import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import arithmetic, dtypes
from arrayscope.inspector.numeric.values import Value, first
from arrayscope.inspector.watch.expressions import Expression, Form, is_array

_SYMPTOMS = ("int-wraparound", "overflow", "underflow", "cast-loses-integer", "half-upcast")


class ScatterDowncast(Check):
    kind = "scatter-downcast"

    def evaluated(self, expression: Expression) -> None:
        if expression.form is not Form.UPDATE or expression.name in ("get", "apply"):
            return
        target, line = expression.args[0].dtype, expression.site.line
        given = (*expression.args[2:], expression.kwargs.get("values"))[0]
        update = given if isinstance(given, jax.Array) else np.asarray(given)
        if update.dtype == target or dtypes.family(update.dtype) in ("bool", "other"):
            return
        # A Python float is meant to be rounded to whichever float it meets; so is NumPy's default.
        adapts = not is_array(given) or getattr(given, "weak_type", False)
        adapts |= not isinstance(given, jax.Array) and target == np.float32
        real = dtypes.family(update.dtype) != "complex"
        if dtypes.is_float(target) and real and (adapts or dtypes.is_int(update.dtype)):
            return
        name, op, source = expression.text_of(expression.args[0]), expression.name, update.dtype

        def examine(values: Any) -> None:
            values = values.ravel()[: 2**20]
            stored = arithmetic.converted(values, target)
            if dtypes.family(source) == "complex":
                lost = (values.imag != 0) & (dtypes.family(target) != "complex")
            else:
                lost = Value(stored).stored != Value(values).stored
                lost &= ~(np.isnan(Value(stored).stored) & np.isnan(Value(values).stored))
            if not lost.any():
                return
            before, after = (first(array, lost) for array in (values, stored))
            shown = evidence.exact(after) if dtypes.is_float(target) else evidence.number(after)
            effect = f"became {shown}" if op == "set" else f"does not fit, and `{op}` was cut to it"
            self.session.explained |= {(symptom, line) for symptom in _SYMPTOMS}
            self.report(
                line,
                f"An update keeps the array's dtype, and `{name}` is {target}: "
                f"{evidence.number(before)} {effect}{evidence.share(lost)}.",
                f"Make `{name}` in a dtype that holds the values, or cast the update yourself.",
                evidence.update_link(np.arange(3), "1", "set", evidence.number(before))
                if dtypes.is_int(target) and dtypes.is_float(source)
                else evidence.precision_link(evidence.number(before.real), target),
            )

        self.session.when_known(update, examine)
