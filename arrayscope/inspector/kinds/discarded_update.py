"""An update returned a new array, and the script threw it away."""

import weakref
from functools import cached_property
from typing import Any

import jax
import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.watch.expressions import Expression, Form, holds
from arrayscope.inspector.watch.sites import Site
from arrayscope.links import Link

_IN_PLACE_ELSEWHERE = (
    *("sort", "append", "insert", "delete", "put", "put_along_axis", "place", "fill_diagonal"),
    *("dynamic_update_slice", "dynamic_update_slice_in_dim", "dynamic_update_index_in_dim"),
)
"""Functions whose namesakes on a list or a NumPy array change it."""


class DiscardedUpdate(Check):
    kind = "discarded-update"
    _latest: tuple[Any, Site, str, str] | None = None
    _repeats_base = False
    _was_returned = False

    @cached_property
    def _bases(self) -> dict[Site, Any]:
        return {}

    def evaluated(self, expression: Expression) -> None:
        site, result = expression.site, expression.result
        if not isinstance(result, jax.Array) or not expression.args:
            return
        updates = expression.form is Form.UPDATE and expression.name != "get"
        augments = expression.form is Form.OPERATOR and expression.function.__name__[0] == "i"
        renames = expression.form is Form.LIBRARY and expression.name in _IN_PLACE_ELSEWHERE
        if updates or augments or renames:
            base = expression.args[0]
            self._latest = weakref.ref(result), site, expression.text_of(base), expression.name
            before = self._bases.get(site)
            self._repeats_base = updates and before is not None and before() is base
            if updates:
                self._bases[site] = weakref.ref(base)
        elif expression.form is Form.JITTED and self._latest and self._was_returned:
            self._latest = weakref.ref(result), *self._latest[1:]
        elif expression.name == "block_until_ready":
            self._latest = None

    def seen(self, site: Site, value: Any) -> None:
        if self._latest is None:
            return
        reference, origin, base, name = self._latest
        self._was_returned = site.targets in ("return", "lambda") and value is reference()
        # A script that reads a clock may well compute something only to time it.
        timed = self.session.clock.is_read and (site.targets == "_" or site.line != origin.line)
        if timed or not (site.dropped or site.overwritten):
            return
        if not holds(value if type(value) is list else [value], reference()):
            return
        if site.overwritten:
            if not self._repeats_base or origin.line != site.line:
                return
            fate = (
                f"replaces the last step's in `{site.targets}`, as each starts from `{base}` again"
            )
        else:
            fate = site.dropped
        self.report(
            site.line,
            f"JAX arrays never change: `{origin.text}` returns a new array, which {fate}. "
            f"`{base}` is as it was.",
            f"Keep the result, as in `{base} = ...`, and return it if this is in a function.",
            _link(name),
        )


def _link(name: str) -> Link:
    op = name if name in ("add", "multiply", "min", "max") else "set"
    return evidence.update_link(np.arange(4), "1", op, "9")
