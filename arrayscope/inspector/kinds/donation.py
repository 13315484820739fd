"""An array was used after its buffer was donated, or a donation had no effect."""

import weakref
from functools import cached_property
from typing import Any

import jax
import numpy as np

from arrayscope.inspector.check import Check, Dispatch
from arrayscope.inspector.watch.expressions import Expression, Form, is_concrete
from arrayscope.inspector.watch.sites import current_line
from arrayscope.links import Link

LINK = Link("immutability", {"view": "copy"})
FIX = "Use the function's result from then on, or `.copy()` the array before the call."
_FAILURES = (
    "has been deleted",
    "deleted or donated",
    "donate the same buffer",
    "previously donated",
)


def is_about_donation(error: BaseException) -> bool:
    return any(words in str(error) for words in _FAILURES)


class Donation(Check):
    kind = "donation"

    @cached_property
    def _donated(self) -> dict[int, tuple[Any, int, str]]:
        """By an array's identity: a weak reference, the line of the call, and the callee."""
        return {}

    @cached_property
    def _views(self) -> dict[int, tuple[Any, int]]:
        return {}

    def dispatched(self, dispatch: Dispatch) -> None:
        flags = dispatch.params.get("donated_invars", ())
        for flag, array in zip(flags, dispatch.args, strict=False):
            if flag and is_concrete(array):
                self._note(array, dispatch)

    def _note(self, array: Any, dispatch: Dispatch) -> None:
        key, line, name = id(array), dispatch.site.line, dispatch.params["name"]
        if array.is_deleted():
            forget = weakref.ref(array, lambda _: self._donated.pop(key, None))
            self._donated[key] = forget, line, name
        view = self._views[key][0]() if key in self._views else None
        if view is not None and not any(_starts_at(out, view) for out in dispatch.outs):
            self.report(
                line,
                f"The argument was donated to `{name}`, but its buffer was copied all the same: "
                f"the NumPy view made on line {self._views[key][1]} still points into it.",
                "Look at an array with `np.array(x)`, which copies, or delete the view first.",
                LINK,
            )

    def evaluated(self, expression: Expression) -> None:
        view, array = expression.result, next(iter(expression.args), None)
        if isinstance(view, np.ndarray) and not view.flags.owndata and is_concrete(array):
            key = id(array)
            forget = weakref.ref(view, lambda _: self._views.pop(key, None))
            self._views[key] = forget, expression.site.line

    def awaited(self, array: Any) -> None:
        self._used(array, "An array", current_line())

    def failed(self, expression: Expression, error: Exception) -> None:
        if not is_about_donation(error):
            return
        line, first_sentence = expression.site.line, str(error).partition("\n")[0]
        for argument in expression.arguments:
            for array in filter(is_concrete, jax.tree.leaves(argument)):
                if self._used(array, f"`{expression.text_of(argument)}`", line, first_sentence):
                    return
        if expression.form is Form.JITTED and "deleted" not in str(error):
            self.session.explained.add(("error", line))
            self.report(
                line,
                f"One buffer reached `{expression.name}` twice and was donated, so one use would "
                "overwrite the other.",
                "Give each argument and each leaf its own array, with `.copy()`.",
                LINK,
                first_sentence,
            )

    def _used(self, array: Any, name: str, line: int, detail: str = "") -> bool:
        if id(array) not in self._donated:
            return False
        _, donated_on, callee = self._donated[id(array)]
        self.session.explained.add(("error", line))
        self.report(
            donated_on,
            f"{name} was donated to `{callee}` here, which deleted it, and line {line} uses it "
            "afterwards.",
            FIX,
            LINK,
            detail,
        )
        return True

    def warned(self, line: int, message: str) -> None:
        if "donated buffers were not usable" in message:
            self.report(
                line,
                "A donated argument could not be reused, as no result has its shape and dtype.",
                "Donate only what the function returns a new version of, in the same dtype.",
                LINK,
                message.partition("\n")[0],
            )


def _starts_at(array: Any, view: Any) -> bool:
    return len(array.devices()) == 1 and array.unsafe_buffer_pointer() == view.ctypes.data
