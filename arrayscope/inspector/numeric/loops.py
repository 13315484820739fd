"""Follows `scan` and `while_loop`: step by step at first, then in jumps that JAX computes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend import core

from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.numeric.shadow import Operation
from arrayscope.inspector.numeric.values import Trait, Value, distinct, to_host

if TYPE_CHECKING:
    from arrayscope.inspector.numeric.replay import Replay

_FOR_EVER = 2**31 - 1


@dataclass(frozen=True)
class _Shape:
    """A loop of either kind. A scan has a length, and a while loop has a test."""

    body: Any
    test: Any = None
    length: int | None = None
    reverse: bool = False

    def row(self, step: Any) -> Any:
        return (self.length or 0) - 1 - step if self.reverse else step


def follow(replay: "Replay", operation: Operation, inputs: list[Value]) -> list[Value]:
    params = operation.params
    if operation.name == "while":
        shape = _Shape(params["body_jaxpr"], params["cond_jaxpr"])
        tested, fixed = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]
        loop = _Loop(replay, operation, shape, inputs[:tested], inputs[tested:fixed], [])
        return loop.run(inputs[fixed:])
    # Versions of JAX name these counts differently, but all stack along one more axis.
    shape = _Shape(params["jaxpr"], None, params["length"], params["reverse"])
    pairs = zip(inputs, shape.body.in_avals, strict=True)
    whole = sum(value.real.ndim == aval.ndim for value, aval in pairs)
    results = zip(operation.results, shape.body.out_avals, strict=True)
    fixed = whole - sum(result.ndim == aval.ndim for result, aval in results)
    return _Loop(replay, operation, shape, [], inputs[:fixed], inputs[whole:]).run(
        inputs[fixed:whole]
    )


@dataclass
class _Loop:
    replay: "Replay"
    operation: Operation
    shape: _Shape
    tested: list[Value]
    fixed: list[Value]
    scanned: list[Value]

    def run(self, carry: list[Value]) -> list[Value]:
        session, shape, site = self.replay.session, self.shape, self.operation.site
        self.replay.shadow.consume([*self.fixed, *carry, *self.scanned])
        stacked = self.operation.results[len(carry) :]
        rows: dict[int, list[Value]] = {}
        columns = None
        step = 0
        with session.loop(site.line, shape.length) as sampler:
            while self._continues(step, carry):
                target = sampler.next_followed(step)
                # A loop that prints or calls back cannot be handed to JAX a second time.
                if target != step and not self.replay.has_callbacks(self.operation):
                    sampler.skipped = True
                    columns = columns or [_blank(aval) for aval in stacked]
                    stop = target or shape.length or _FOR_EVER
                    step, carry, columns = self._jump(step, stop, carry, columns)
                    if not self._continues(step, carry):
                        break
                sampler.step = step
                row = shape.row(step)
                slices = [value.rearranged(_picker(row)) for value in self.scanned]
                outs = self.replay.run(shape.body, [*self.fixed, *carry, *slices], site)
                carry, rows[row] = outs[: len(carry)], outs[len(carry) :]
                step += 1
        columns = columns or [_blank(aval) for aval in stacked]
        return carry + [
            _filled(column, {row: values[position] for row, values in rows.items()})
            for position, column in enumerate(columns)
        ]

    def _continues(self, step: int, carry: list[Value]) -> bool:
        if self.shape.length is not None:
            return step < self.shape.length
        (verdict,) = self.replay.run(self.shape.test, [*self.tested, *carry], self.operation.site)
        self.replay.shadow.judge([verdict])
        return bool(verdict.real.any())

    def _jump(
        self, start: int, stop: int, carry: list[Value], columns: list[Any]
    ) -> tuple[int, list[Value], list[Any]]:
        """Goes to step `stop`, or to the step that breaks the carry if one on the way does."""
        self.replay.shadow.judge(carry)
        before = [value.real for value in carry]
        fixed = [[v.real for v in part] for part in (self.tested, self.fixed, self.scanned)]

        def advance(end: int) -> tuple[int, list[Any], list[Any]]:
            step, after, filled = _compiled(self.shape)(start, end, before, columns, *fixed)
            return int(step), [to_host(array) for array in after], filled

        reached = advance(stop)
        if not any(value.suspects for value in carry) and _broke(before, reached[1]):
            low, high = start, reached[0]
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (low, middle) if _broke(before, advance(middle)[1]) else (middle, high)
            reached = advance(low)
        step, after, filled = reached
        # A fault that has been judged is kept on, so that its damage is not blamed again.
        values = [
            Value(real, None, old.suspects, old.traits, old.lineage)
            for real, old in zip(after, carry, strict=True)
        ]
        return step, values, filled


@lru_cache(maxsize=16)
def _compiled(shape: _Shape) -> Callable[..., Any]:
    """Runs steps `start` to `stop` of a loop. One compilation serves every jump."""

    def advance(
        start: Any, stop: Any, carry: Any, columns: Any, tested: Any, fixed: Any, scanned: Any
    ) -> Any:
        def continues(state: Any) -> Any:
            if shape.test is None:
                return state[0] < stop
            return (state[0] < stop) & core.jaxpr_as_fun(shape.test)(*tested, *state[1])[0].any()

        def body(state: Any) -> Any:
            step, carry, columns = state
            row = shape.row(step)
            outs = core.jaxpr_as_fun(shape.body)(*fixed, *carry, *(xs[row] for xs in scanned))
            written = zip(columns, outs[len(carry) :], strict=True)
            return step + 1, outs[: len(carry)], [ys.at[row].set(y) for ys, y in written]

        return jax.lax.while_loop(continues, body, (start, carry, columns))

    return jax.jit(advance)


def _broke(before: list[Any], after: list[Any]) -> bool:
    """Whether a carried array became infinite or all zero, or an integer one changed sign."""
    for old, new in zip(before, after, strict=True):
        if dtypes.is_float(old.dtype):
            if np.isfinite(old).all() > np.isfinite(new).all() or old.any() > new.any():
                return True
        elif dtypes.is_int(old.dtype) and (old > 0).all() and (new < 0).any():
            return True
    return False


def _picker(row: int) -> Callable[[Any], Any]:
    return lambda array: array[row, ...]


def _blank(aval: Any) -> Any:
    library = jnp if dtypes.family(aval.dtype) == "other" else np
    return library.zeros(aval.shape, aval.dtype)


def _filled(column: Any, rows: dict[int, Value]) -> Value:
    """A scan's stacked result: what JAX computed in the jumps, and the steps that were followed."""
    if dtypes.family(column.dtype) == "other":
        for row, value in rows.items():
            column = column.at[row].set(value.real)
        return Value(column)
    result = Value(np.array(column))
    for row, value in rows.items():
        result.real[row] = value.real
        result.traits |= value.traits & ~Trait.CONSTANT
        result.lineage |= value.lineage
    if widened := {row: value for row, value in rows.items() if value.wide is not None}:
        result.wide = np.array(result.widened(dtypes.wide_dtype(column.size)))
        for row, value in widened.items():
            result.wide[row] = value.wide
    result.suspects = distinct([suspect for value in rows.values() for suspect in value.suspects])
    return result
