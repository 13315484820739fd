"""An operation gave a nan or an inf that no other fault accounts for."""

from dataclasses import dataclass

import numpy as np

from arrayscope.engine.dtypes import Array
from arrayscope.engine.operations import CHOICES, CONVERT, EXACT
from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.kinds import nan_gradient
from arrayscope.inspector.numeric import provenance
from arrayscope.inspector.numeric.values import Provenance, Step, Suspect, Value, first
from arrayscope.inspector.report import Finding

_GUARD = "Keep the operand in range before the operation, with `jnp.clip` or a `jnp.where` on it."
_FIXES = {
    "log": "Keep the operand above 0, or use `xlogy`, `log_softmax` or `log_sigmoid`.",
    "sqrt": "Keep the operand from going below 0, as in `jnp.sqrt(jnp.maximum(x, 0))`.",
    "div": "Keep the divisor from 0, as in `x / jnp.where(d == 0, 1, d)`.",
    "pow": "A negative number has no fractional power. Take `jnp.abs` first, or an integer power.",
    "mul": "0 * inf is nan. Mask with `jnp.where`, and not by multiplying.",
    "sub": "inf - inf is nan. Leave one entry unmasked, or mask with a large finite number.",
    "cholesky": "The matrix must be positive definite in this dtype. Add a little to its diagonal.",
    "triangular_solve": "The matrix is singular. Regularise it, or use `jnp.linalg.lstsq`.",
    "input": "Clean the data first, or use `jnp.nan_to_num` or the `jnp.nan...` functions.",
    "unread": "To have the operation named, call it under `jax.jit` and with no callbacks.",
    "unrepeated": "Look for sums in no fixed order, and for numbers near the edge of the format.",
}


@dataclass(eq=False)
class _Invalid(Suspect):
    on_purpose: bool = False
    """Whether the user wrote this nan or inf. It then counts only once arithmetic is done on it."""

    def passes(self, step: Step) -> bool:
        if step.name not in (*EXACT, *CHOICES, CONVERT) and not step.out.all_finite:
            # In an array that also holds a fault's nans, the arithmetic may have met only those.
            carriers = [value for value in step.inputs if self in value.suspects]
            self.on_purpose &= all(any(value.faults().values()) for value in carriers)
        return False

    def counts(self, value: Value, hops: Provenance) -> bool:
        return not self.on_purpose and not value.all_finite

    def finding_for(self, hops: Provenance) -> Finding:
        finding = super().finding_for(hops)
        return nan_gradient.of(finding) if any(hop.derivative for hop in hops) else finding


class InvalidOperation(Check):
    kind = "invalid-operation"
    primitives = None
    order = 80

    def step(self, step: Step) -> Suspect | None:
        if step.out.all_finite:
            return None
        out, where = step.out, provenance.born(step)
        if step.name in ("input", "unread") and not _is_log_density(step):
            # An inf that comes from outside is taken to be a mask or a placeholder.
            where = where & np.isnan(out.real)
        # It may come of an inf, or of a rounding error, that is being followed already.
        if not where.any() or any(out.suspects.values()):
            return None
        is_out_of_range = _is_log_density(step) or step.params.get("is_jaxs")
        fix = _GUARD if is_out_of_range else _FIXES.get(step.name, _GUARD)
        finding = self.finding(
            step.site, _message(step, where), fix, nan_gradient.link(step, where)
        )
        return _Invalid(finding, on_purpose=_is_written(step, where), rank=-1)


def _is_log_density(step: Step) -> bool:
    return step.name == "input" and step.site.calls in ("logpdf", "logpmf") and not step.out.has_nan


def _is_written(step: Step, where: Array) -> bool:
    if step.name == "input":
        return step.site.mentions(r"(?i)\bnan\b")
    if step.access is not None:
        return step.site.names_mode
    # As in `jnp.log(jnp.array([0.0, 1.0]))`: probabilities written out, one of them zero.
    is_constant = step.name == "log" and not step.inputs[0].lineage
    return is_constant and step.site.mentions(r"^0(\.0)?$") and not step.out.has_nan


def _message(step: Step, where: Array) -> str:
    out, share = step.out, step.share(where)
    result = evidence.number(first(out.real, where))
    if _is_log_density(step):
        return f"`{step.site.calls}` gave {result}, for a point outside the distribution's support."
    if step.params.get("is_jaxs"):
        return f"`{step.site.calls or step.site.text}` is written to give nan for such an input."
    if step.name == "input":
        return f"An array already held nan{share} when it reached this line."
    if step.name == "unread":
        return f"This call gave nan{share}, at an operation inside it that could not be replayed."
    if step.name == "unrepeated":
        return (
            f"This call gave {result}, but the fault did not recur when its operations were "
            "replayed from the arguments that this process holds."
        )
    message = f"{step.describe(where)} gave {result}{share}"
    if step.site.calls and step.site.calls not in message and not step.in_derivative:
        message += f", inside `{step.site.calls}`"
    if np.isfinite(wanted := first(out.best, where)):
        return f"{message}. In float64 it is {evidence.exact(wanted)}, so the cause is rounding."
    return f"{message}."
