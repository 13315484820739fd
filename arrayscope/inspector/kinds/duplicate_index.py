"""One write set the same element twice, so only one of the values survived."""

import jax.numpy as jnp
import numpy as np
from jax import lax

from arrayscope.engine import dtypes, fetch, windows
from arrayscope.engine.dtypes import Array
from arrayscope.engine.indexing import Access
from arrayscope.engine.operations import ELEMENTWISE, MOVES
from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric.values import Step, Suspect

_READ = "read from"
_CHANGED = "computed from"


class DuplicateIndex(Check):
    kind = "duplicate-index"
    primitives = ("scatter", "scatter-add", "gather", *ELEMENTWISE, *MOVES)
    order = 10

    def step(self, step: Step) -> Suspect | None:
        if step.name == "gather":
            step.out.notes[self.kind] = (_READ, step.inputs[0].identity)
        elif step.name == "scatter":
            self._examine(step)
        elif step.name == "scatter-add":
            self._examine_promise(step)
        elif notes := [n for v in step.inputs if isinstance(n := v.notes.get(self.kind), tuple)]:
            adds = step.name in ("add", "sub", "mul", "div")
            step.out.notes[self.kind] = (_CHANGED, notes[0][1]) if adds else notes[0]
        return None

    def _examine_promise(self, step: Step) -> None:
        access, (operand, _, update) = step.access, step.inputs
        if access is None or update.whole or not step.params["unique_indices"] or access.stray:
            return
        places, counts = np.unique(_places(access, operand.shape), return_counts=True)
        if counts.max(initial=0) > 1:
            self.report(
                step.site,
                f"`unique_indices=True` is a promise, but element {places[counts.argmax()]} is "
                f"updated {counts.max()} times, so the result is undefined.",
                "Leave out `unique_indices`.",
                evidence.update_link(np.zeros(3), "[1, 1]", "add", "1"),
            )

    def _examine(self, step: Step) -> None:
        access, (operand, _, update) = step.access, step.inputs
        if step.in_derivative or not step.site.indexes or update.size < 2 or step.explained:
            return
        if dtypes.family(update.real.dtype) == "other":
            return
        # To differentiate a write, JAX scatters serial numbers in place of the values.
        serials = operand.real.dtype.kind == "u" and step.differentiated
        # In x.at[i].set(x[i] + 1) the values agree, and all but one of the increments are lost.
        increments = update.notes.get(self.kind) == (_CHANGED, operand.identity)
        if update.whole or step.inputs[1].whole:
            self._examine_on_device(step, increments)
        elif access is not None:
            self._examine_on_host(step, access, serials, increments)

    def _examine_on_device(self, step: Step, increments: bool) -> None:
        """Combines the writes in two other ways, which differ where an element gets two values."""
        operand, indices, update = (value.array for value in step.inputs)
        if step.params["unique_indices"] or step.params["update_jaxpr"] is not None:
            return
        numbers, mode = step.params["dimension_numbers"], step.params["mode"]
        if increments:
            ones, zeros = jnp.ones(update.shape, jnp.int32), jnp.zeros(operand.shape, jnp.int32)
            clash = lax.scatter_add(zeros, indices, ones, numbers, mode=mode) > 1
        else:
            # Complex numbers have no order, so their two parts are compared one after the other.
            is_complex = dtypes.family(update.dtype) == "complex"
            clash = jnp.zeros((), bool)
            for part in (jnp.real, jnp.imag) if is_complex else (jnp.real,):
                least, most = (
                    combine(part(step.out.array), indices, part(update), numbers, mode=mode)
                    for combine in (lax.scatter_min, lax.scatter_max)
                )
                clash |= least < most
        if fetch.to_host(clash.any()):
            index = _index(int(fetch.to_host(clash.argmax())), operand.shape)
            message = f"Element {_shown(index)} was set more than once. Only one write survives"
            self._report(step, message, ["1", "2"])

    def _examine_on_host(self, step: Step, access: Access, serials: bool, increments: bool) -> None:
        operand, _, update = step.inputs
        kept = ~access.outside | access.clamps
        places = _places(access, operand.shape)[kept]
        order = np.argsort(places, kind="stable")
        places, values = places[order], update.real[kept][order]
        repeated = places[1:] == places[:-1]
        clash = repeated & (values[1:] != values[:-1]) & (values[1:] == values[1:])
        if not clash.any() and not (increments and repeated.any()):
            return
        place = places[(clash if clash.any() else repeated).argmax()]
        written = [evidence.number(value) for value in values[places == place]]
        index = _index(place, operand.shape)
        shown = written[:4]
        message = f"Element {_shown(index)} was set {len(written)} times"
        if serials:
            message += ". Only one write survives"
        else:
            kept = windows.elements(step.out.array, tuple(np.c_[list(index)]))
            message += (
                f", to {', '.join(shown)}{', …' * (len(written) > len(shown))}. Only one write "
                f"survives (here {evidence.number(kept)})"
            )
        self._report(step, message, shown)

    def _report(self, step: Step, message: str, shown: list[str]) -> None:
        self.report(
            step.site,
            f"{message}, and which one is unspecified.",
            "Combine them with `.add`, `.max` or `.min`, or make the indices unique.",
            evidence.update_link(
                np.zeros(3, step.out.real.dtype),
                str([1] * len(shown)),
                "set",
                f"[{', '.join(shown)}]",
            ),
        )


def _places(access: Access, shape: tuple[int, ...]) -> Array:
    return np.asarray(np.ravel_multi_index(tuple(map(np.asarray, access.where)), shape))


def _index(place: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(place, shape)))


def _shown(index: tuple[int, ...]) -> str:
    return str(index[0] if len(index) == 1 else index)
