"""Times a program eagerly, compiled without fusion and fused, over growing sizes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import jax
import jax.numpy as jnp
from msgspec import Meta

from arrayscope import hlo, units
from arrayscope.explorers.fusion.eager import Recording
from arrayscope.explorers.fusion.evidence import Count
from arrayscope.explorers.fusion.program import Call, Program
from arrayscope.explorers.stopwatch import (
    MIN_ROUNDS,
    Conditions,
    Timing,
    Watch,
    blocked,
    interleave,
    turn_seconds,
)

NO_FUSION = {"xla_disable_hlo_passes": "fusion"}
VARIANTS = ("eager", "unfused", "fused", "floor")
SECONDS_PER_SIZE = 0.7
ARRAY_BUDGET_BYTES = 680 * 1024**2
"""With what JAX itself needs, a sweep stays under 1 GiB."""
_QUICK_SECONDS = 0.01
_TOO_LARGE = "could need more than 1 GiB"
_SECOND_TRIES = 3
"""The first sizes are measured again if the machine was busy."""

Seconds = Annotated[float, Meta(ge=0, le=1e6)]


@dataclass(frozen=True)
class Point:
    elements: Annotated[int, Meta(ge=1, le=2**40)]
    eager: Timing
    unfused: Timing
    fused: Timing
    floor: Timing
    """`jit(-x)` on the largest argument: one read and one write of each element."""
    dispatches: Count
    unfused_kernels: Count
    fused_kernels: Count
    compile_seconds: Seconds
    """Tracing, lowering and compiling the fused program, which no timing includes."""
    conditions: Conditions


def sweep(program: Program, deadline: float, report: Callable[[Point], None]) -> str:
    """Reports each size that fits before `deadline` on the `perf_counter` clock.

    Returns why it stopped early, or "".
    """
    costs: list[_Cost] = []
    for size in program.sizes:
        if reason := _reason_to_stop(costs, deadline):
            return reason
        started = time.perf_counter()
        call = program.call(size)
        if not call.elements:
            continue
        if costs and call.elements <= costs[-1].elements:
            return "The arguments do not grow with n, so there is one size to time."
        prepared = _Prepared(call, program.filename)
        if costs and prepared.array_bytes > ARRAY_BUDGET_BYTES:
            return _stopped(costs[-1], _TOO_LARGE)
        preparing = time.perf_counter() - started
        point = prepared.measure()
        # Often it was only the browser loading the page, and that is over by now.
        if (
            point.conditions.busy
            and len(costs) < _SECOND_TRIES
            and point.eager.median < _QUICK_SECONDS
        ):
            point = min(point, prepared.measure(), key=lambda p: p.conditions.other_load or 0.0)
        report(point)
        times = tuple(getattr(point, variant).low for variant in VARIANTS)
        costs.append(_Cost(call.elements, preparing, times, prepared.array_bytes))
        del call, prepared
    return "" if costs else "The arguments are empty, so there is nothing to time."


@dataclass(frozen=True)
class _Cost:
    elements: int
    preparing: float
    call_seconds: tuple[float, ...]
    array_bytes: int


class _Prepared:
    def __init__(self, call: Call, filename: str) -> None:
        self._call = call
        jax.block_until_ready(call.arrays)

        # Both variants are called through jit, so that they pay the same for a call. The wrapper
        # is new, so that nothing traced or compiled earlier shortens the compile time.
        def function(*arrays: jax.Array) -> Any:
            return call.function(*arrays)

        self._fused = jax.jit(function)
        self._unfused = jax.jit(function, compiler_options=NO_FUSION)
        started = time.perf_counter()
        traced = self._fused.trace(*call.arrays)
        fused = traced.lower().compile()
        self._compile_seconds = time.perf_counter() - started
        unfused = self._unfused.lower(*call.arrays).compile()
        recording = Recording(traced.jaxpr, filename)
        self._counts = (
            len(recording.schedule.kernels),
            *(len(hlo.kernels(compiled.as_text() or "")) for compiled in (unfused, fused)),
        )
        working = max(recording.bytes_written, _working_bytes(unfused), _working_bytes(fused))
        self.array_bytes = working + sum(array.nbytes for array in call.arrays)

    def measure(self) -> Point:
        arrays = self._call.arrays
        variants = {
            "eager": blocked(self._call.function, *arrays),
            "unfused": blocked(self._unfused, *arrays),
            "fused": blocked(self._fused, *arrays),
            "floor": blocked(_one_pass, max(arrays, key=lambda array: array.size)),
        }
        watch = Watch()
        timings = interleave(variants, SECONDS_PER_SIZE)
        dispatches, unfused_kernels, fused_kernels = self._counts
        return Point(
            self._call.elements,
            **timings,
            dispatches=dispatches,
            unfused_kernels=unfused_kernels,
            fused_kernels=fused_kernels,
            compile_seconds=self._compile_seconds,
            conditions=watch.conditions(),
        )


@jax.jit
def _one_pass(x: jax.Array) -> jax.Array:
    if jnp.issubdtype(x.dtype, jax.dtypes.prng_key):
        x = jax.random.key_data(x)
    return ~x if x.dtype == bool else -x


def _working_bytes(compiled: jax.stages.Compiled) -> int:
    memory = compiled.memory_analysis()
    return int(memory.temp_size_in_bytes + memory.output_size_in_bytes) if memory else 0


def _reason_to_stop(costs: list[_Cost], deadline: float) -> str:
    """Foresees the next size from the last two, before anything is allocated for it."""
    if not costs:
        return ""
    last, before = costs[-1], costs[max(len(costs) - 2, 0)]
    growth = max(last.elements / before.elements, 4)
    if last.array_bytes * max(growth, last.array_bytes / before.array_bytes) > (
        1.1 * ARRAY_BUDGET_BYTES
    ):
        return _stopped(last, _TOO_LARGE)
    turns = 0.0
    for now, earlier in zip(last.call_seconds, before.call_seconds, strict=True):
        # A matmul's time grows faster than its size, but a jump past that is a cache running out.
        turns += turn_seconds(now * min(max(growth, now / earlier), growth**1.5))
    needed = 2 * last.preparing + max(SECONDS_PER_SIZE + turns, (MIN_ROUNDS + 1) * turns)
    if time.perf_counter() + needed > deadline:
        return _stopped(last, "would take too long")
    return ""


def _stopped(last: _Cost, because: str) -> str:
    return f"Stopped at {units.elements(last.elements)} elements: the next size {because}."
