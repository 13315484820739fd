"""Carries wide values and suspects through one primitive, and asks the checks about it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from arrayscope.inspector import budget
from arrayscope.inspector.numeric import arithmetic, dtypes, indexing
from arrayscope.inspector.numeric.operations import (
    CONVERT,
    ELEMENTWISE,
    EXPONENTIALS,
    IDENTITIES,
    MOVES,
    SUMS,
)
from arrayscope.inspector.numeric.values import Step, Suspect, Trail, Trait, Value, distinct
from arrayscope.inspector.session import Session
from arrayscope.inspector.watch.sites import Site

_ADDITIONS = ("add", "sub", "add_any")
_SELECTIONS = ("slice", "unstack", *indexing.READS)
_LASTING = Trait.ITERATED | Trait.CONVERGING | Trait.SUMMED


@dataclass(frozen=True)
class Operation:
    """A primitive at a place in the script, with the shapes and dtypes of its results."""

    name: str
    params: Mapping[str, Any]
    results: Sequence[Any]
    site: Site
    identity: int = 0
    """Tells apart the primitives of one expression."""


class Shadow:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._bits: dict[Any, int] = {}
        self._trails: list[Trail] = []

    def evaluate(
        self, operation: Operation, inputs: list[Value], known: list[Any] | None = None
    ) -> list[Value]:
        """The results of a primitive that NumPy can repeat. `known` are JAX's own, if at hand."""
        name, params, result = operation.name, operation.params, operation.results[0]
        size = max([math.prod(result.shape), *(value.real.size for value in inputs)])
        self.session.budget.operations += 1 + size // budget.ELEMENTS_PER_OPERATION
        access = None
        if name in arithmetic.INDEXING:
            access = indexing.locate(name, params, [value.real for value in inputs], result.shape)
        reals = known or arithmetic.stored_result(name, params, inputs, access, result.dtype)
        if name not in _SELECTIONS:
            self.consume(inputs)
        if size <= budget.WHOLE_ELEMENTS:
            return self._follow(operation, inputs, reals, access, size)
        self.session.coverage.sampled_array(operation.site.line)
        if name in ELEMENTWISE or name in IDENTITIES:
            return [self._follow_sample(operation, inputs, reals[0])]
        if name != "reduce_max" or not np.isfinite(reals[0]).all():
            self.judge([value.sample for value in inputs if value.sample])
        if name in MOVES:
            self.judge(inputs)
            return [Value(real, traits=_traits(name, inputs, real.dtype)) for real in reals]
        return [self._thinned(out) for out in self._follow(operation, inputs, reals, access, size)]

    def trust(self, inputs: list[Value], reals: Sequence[Any], traits: Trait) -> list[Value]:
        """The results of a primitive that only JAX can compute."""
        self.session.budget.operations += 5
        self.consume(inputs)
        self.judge(inputs)
        # Of what a random generator gives, only its raw bits are expected to wrap.
        return [
            Value(real, traits=traits if str(real.dtype)[0] == "u" else traits & ~Trait.HASHED)
            for real in reals
        ]

    def adopt(self, real: Any, site: Site) -> Value:
        """A value that entered JAX at `site`, traced back to the operand it was made from."""
        traits = Trait.CONSTANT if real.size == 1 else Trait.NONE
        # A transformation hands an array on unconverted, until something computes with it.
        callers = [] if real.size == 1 else reversed(self.session.expressions)
        for place in (site, *(expression.site for expression in callers)):
            if (host := place.origin_of(real)) is not None and host.array.dtype != real.dtype:
                source = Value(host.array.reshape(real.shape), traits=traits)
                operation = Operation(CONVERT, {"host": host}, [real], place)
                return self.evaluate(operation, [source], [real])[0]
        return Value(real, traits=traits)

    def hand_over(self, value: Value) -> None:
        """The script now holds `value`. Unless it computes on with it, what shows there counts."""
        if showing := _showing(value):
            value.trail = Trail(showing)
            self._trails.append(value.trail)

    def consume(self, inputs: Sequence[Value]) -> None:
        for value in inputs:
            if value.trail is not None:
                value.trail.consumed = True

    def judge(self, values: Sequence[Value]) -> None:
        """These values can be followed no further, so what shows in them counts."""
        for value in values:
            self.convict(_showing(value))

    def finish(self) -> None:
        for trail in self._trails:
            if not trail.consumed:
                self.convict(trail.suspects)

    def convict(self, suspects: list[Suspect]) -> None:
        for suspect in suspects:
            self.session.report(suspect.finding)

    def _follow(
        self,
        operation: Operation,
        inputs: list[Value],
        reals: list[Any],
        access: indexing.Access | None,
        size: int,
    ) -> list[Value]:
        name, params, dtype = operation.name, operation.params, reals[0].dtype
        data = inputs
        if access is not None:
            data = [inputs[position] for position in indexing.data_positions(name)]
            self.judge([value for value in inputs if value not in data])
        wides = arithmetic.wide_result(name, params, inputs, access, dtype, size)
        key = (operation.site, operation.identity, name, reals[0].shape, dtype)
        traits, lineage = self._descent(key, name, data, dtype)
        suspects = dict.fromkeys(suspect for value in data for suspect in value.suspects)
        outs = []
        for real, wide in zip(reals, wides or [None] * len(reals), strict=True):
            out = Value(real, wide, traits=traits, lineage=lineage)
            step = Step(name, params, inputs, out, operation.site, key, self.session.repeats)
            step.access, step.host = access, params.get("host")
            out.suspects = tuple(suspect for suspect in suspects if suspect.reaches(step))
            self._examine(step)
            outs.append(out)
        return outs

    def _examine(self, step: Step) -> None:
        out = step.out
        for check in self.session.step_checks(step.name):
            if (suspect := check.step(step)) is not None:
                suspect.benign |= step.site.is_stable and step.host is None
                suspect.faint |= suspect.benign
                out.suspects = distinct([*out.suspects, suspect])
                break
        if out.suspects or out.wide is None:
            return
        if not dtypes.is_float(out.real.dtype):
            out.wide = None
        elif out.ruined and step.name not in (*_ADDITIONS, *SUMS):
            # Rounding has grown until the two precisions part ways, as in a chaotic system.
            out.wide, out.traits = None, out.traits | Trait.ITERATED
        else:
            return
        out.forget()

    def _descent(self, key: Any, name: str, inputs: list[Value], dtype: Any) -> tuple[Trait, int]:
        traits, lineage = _traits(name, inputs, dtype), 0
        for value in inputs:
            lineage |= value.lineage
        if name in _ADDITIONS:
            # A running total is not feedback: its terms do not depend on it.
            if all(Trait.ITERATED in value.traits for value in inputs):
                traits |= Trait.CONVERGING
        elif name not in arithmetic.EXACT and name != CONVERT and dtypes.is_float(dtype):
            bit = self._bits.setdefault(key, 1 << min(len(self._bits), 4096))
            # Such a function may evaluate a polynomial in a loop, and is accurate all the same.
            if lineage & bit and not key[0].is_stable:
                traits |= Trait.ITERATED
            lineage |= bit
        return traits, lineage

    def _follow_sample(self, operation: Operation, inputs: list[Value], real: Any) -> Value:
        positions = next((v.positions for v in inputs if v.sample and v.sample.suspects), None)
        if positions is None:
            positions = _telling_positions(real, inputs)
        samples = []
        for value in inputs:
            if value.sample is not None and value.positions is positions:
                samples.append(value.sample)
            elif value.real.size == 1:
                samples.append(value.rearranged(lambda array: array.reshape(())))
            else:
                self.judge([value.sample] if value.sample else [])
                samples.append(_picked(value, real.shape, positions))
        picked = _pick(real, real.shape, positions)
        (sample,) = self._follow(operation, samples, [picked], None, picked.size)
        for suspect in sample.suspects:
            message = re.sub(r"(?<=\d) elements\)", " sampled elements)", suspect.finding.message)
            suspect.finding = replace(suspect.finding, message=message)
        return Value(real, traits=sample.traits, sample=sample, positions=positions)

    def _thinned(self, value: Value) -> Value:
        if value.real.size <= budget.WHOLE_ELEMENTS:
            return value
        positions = _spread(value.real.size)
        if value.suspects and value.harmed:
            positions = np.append(positions, value.wrong.argmax())
        sample = _picked(value, value.real.shape, positions)
        return replace(value, wide=None, suspects=(), sample=sample, positions=positions)


def _traits(name: str, inputs: Sequence[Value], dtype: Any) -> Trait:
    every = Trait.NONE
    for value in inputs:
        every |= value.traits
    if name in arithmetic.EXACT or name == CONVERT:
        return every if len(inputs) == 1 else every & ~Trait.CONSTANT
    traits = every & _LASTING | (Trait.SUMMED if name in SUMS else Trait.NONE)
    if dtypes.is_int(dtype):
        return traits | Trait.HASHED if name == "xor" else traits | (every & Trait.HASHED)
    if name in ("square", "integer_pow") or (name == "mul" and inputs[0] is inputs[1]):
        traits |= Trait.POWER
    elif name in ("mul", "div", "neg"):
        traits |= every & Trait.POWER
    if name in EXPONENTIALS:
        return traits | Trait.TAIL
    return traits if name in ("log", "add", "sub") else traits | (every & Trait.TAIL)


def _showing(value: Value) -> list[Suspect]:
    value = value.sample or value
    showing = [s for s in value.suspects if (value.broken if s.benign else s.shows(value))]
    return [suspect for suspect in showing if not suspect.faint] or showing[:1]


@lru_cache(maxsize=16)
def _spread(size: int) -> Any:
    """Both ends of an array, and random places: a stride could fall in step with its rows."""
    ends = np.arange(64)
    middle = np.random.default_rng(0).integers(size, size=budget.SAMPLE_ELEMENTS - 2 * len(ends))
    return np.concatenate([ends, np.sort(middle), size - 1 - ends])


def _telling_positions(real: Any, inputs: list[Value]) -> Any:
    """The usual sample, and the places where a lone extreme element could go wrong."""
    extremes = []
    if dtypes.is_float(real.dtype) and not (finite := np.isfinite(real)).all():
        extremes.append(finite.argmin())
    for value in inputs:
        if dtypes.is_int(value.real.dtype) and value.real.shape == real.shape:
            extremes += [value.real.argmin(), value.real.argmax()]
    return np.append(_spread(real.size), extremes) if extremes else _spread(real.size)


def _pick(array: Any, shape: tuple[int, ...], positions: Any) -> Any:
    return np.broadcast_to(array, shape)[np.unravel_index(positions, shape)]


def _picked(value: Value, shape: tuple[int, ...], positions: Any) -> Value:
    return value.rearranged(lambda array: _pick(array, shape, positions))
