"""Two nearly equal numbers were subtracted, and what is left is mostly their rounding errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import arithmetic, dtypes
from arrayscope.inspector.numeric.operations import CONVERT
from arrayscope.inspector.numeric.values import Step, Suspect, Trait, Value, first

_MEASURES_ERROR = r"(?<![a-z])(errs?|errors?|resid\w*|drift|discrepancy|mismatch)(?![a-z])"
_NOTABLE_SHARE = 0.25
_SMALL, _NEGLIGIBLE = 1e-3, 1e-9
_FIX = (
    "Rearrange the formula so that the subtraction comes first or not at all (as `jnp.var`, "
    "`expm1` and `log1p` do), or use a wider format."
)


@dataclass(eq=False)
class _Cancelled(Suspect):
    broad: bool = False
    fresh: bool = True

    def reaches(self, step: Step) -> bool:
        if self.fresh and step.name == "abs" and step.out.widened().max() < _SMALL:
            # The size of a small difference is how one measures an error.
            self.faint = self.benign = True
        self.fresh &= step.name in (*arithmetic.EXACT, CONVERT)
        return step.out.harmed

    def shows(self, value: Value) -> bool:
        if value.real.dtype == np.float64 and value.real.any() and not value.broken:
            # Decimal constants are rounded in the wide result too, so it cannot judge what is tiny.
            return value.ruined and bool(abs(value.stored).max() > _NEGLIGIBLE)
        return value.ruined or (self.broad and value.wrong.mean() >= _NOTABLE_SHARE)


class Cancellation(Check):
    kind = "cancellation"
    primitives = ("add", "sub", "reduce_sum")

    def step(self, step: Step) -> Suspect | None:
        out = step.out
        if not out.harmed or not dtypes.is_float(out.real.dtype) or step.blamed:
            return None
        if step.name == "reduce_sum":
            return self._in_sum(step)
        left, right = step.inputs
        scale = np.maximum(abs(left.stored), abs(right.stored))
        where = out.wrong & ~left.wrong & ~right.wrong & np.isfinite(out.stored)
        where &= abs(out.wide) < scale / 4
        if not where.any() or _has_other_cause(step):
            return None
        # The wide operands have gathered rounding errors in step with the stored ones.
        gathered = max(np.nanmax(abs(v.stored - v.widened()) * where) for v in step.inputs)
        meant = where & (abs(out.wide) > _noise(out) * scale + 1e-7 * gathered)
        broad = bool(meant.mean() >= _NOTABLE_SHARE)
        noise = not broad and not (meant.any() and out.ruined)
        benign = noise or Trait.ITERATED in out.traits or _measures_error(step)
        where = meant if meant.any() else where
        a, b = (first(value.widened(), where) for value in step.inputs)
        other = _digits(-b if step.name == "sub" else b)
        finding = self.finding(
            step.site.line,
            f"{step.describe(where)} gave {evidence.number(first(out.real, where))} where the "
            f"answer is {evidence.exact(first(out.wide, where))}{evidence.share(where)}: the two "
            f"agree in nearly every digit that {out.real.dtype} keeps.",
            _FIX,
            evidence.precision_link(_digits(a), out.real.dtype, view="order", other=other),
        )
        return _Cancelled(finding, benign=benign, broad=broad)

    def _in_sum(self, step: Step) -> Suspect | None:
        out, (terms,) = step.out, step.inputs
        if out.real.size > 1 or terms.harmed or Trait.ITERATED in out.traits:
            return None
        sizes, wanted = abs(terms.stored), abs(out.wide)
        # A sum that should be zero is left with noise; here a real term has gone missing.
        if wanted <= _noise(out) * sizes.sum() or not ((sizes > 0) & (sizes <= 2 * wanted)).any():
            return None
        if sizes.sum() * dtypes.float_limits(out.real.dtype)[0] < wanted / 100:
            return None
        largest, answer = evidence.exact(sizes.max()), evidence.exact(out.wide.flat[0])
        message = (
            f"The sum gave {evidence.number(out.real)} where the answer is {answer}: terms as "
            f"large as {largest} cancel, and {out.real.dtype} has lost the small ones beside them."
        )
        link = evidence.precision_link(
            _digits(sizes.max() + wanted.flat[0]), out.real.dtype, view="order", other=f"-{largest}"
        )
        return _Cancelled(self.finding(step.site.line, message, _FIX, link))


def _noise(value: Value) -> float:
    """The relative size below which the wide result is no more than its own rounding."""
    return 2e-18 if value.real.dtype == np.float64 and value.wide.dtype.itemsize > 8 else 2e-15


def _measures_error(step: Step) -> bool:
    """Whether it is named as an error, or holds a long computation against a known answer."""
    left, right = (Trait.SUMMED in value.traits for value in step.inputs)
    against_answer = left != right and abs(step.out.wide).max() < 1e-5
    return bool(against_answer) or step.site.says(_MEASURES_ERROR)


def _has_other_cause(step: Step) -> bool:
    """Whether the digits were lost earlier, in a way that has its own finding."""
    return any(
        suspect.finding.kind in ("absorbed-addend", "cast-loses-integer", "x64-truncation")
        and (not suspect.faint or suspect.finding.kind == "cast-loses-integer")
        for suspect in step.out.suspects
    )


def _digits(wide: Any) -> str:
    return repr(float(wide))
