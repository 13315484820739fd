"""Compiles a call, and answers questions about it. Nothing is run or allocated."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import jax

from arrayscope import hlo
from arrayscope.costs import (
    boundaries,
    buffers,
    captured,
    collectives,
    compiling,
    donation,
    passes,
    rates,
)
from arrayscope.costs.facts import Argument, Donation, Passes, Program, Roofline
from arrayscope.costs.origins import Origins
from arrayscope.costs.shardings import mesh_of, shardings_of
from arrayscope.engine.call import Call
from arrayscope.hlo import placement
from arrayscope.inspector.code.source import is_user_file


def as_jitted(call: Call) -> Call | None:
    """The call of a jitted function, with what a method or a partial binds among its arguments."""
    call = call.with_bound_arguments()
    return call if isinstance(call.function, jax.stages.Wrapped) else None


class Study:
    """A compiled call. `donation`, `passes` and `roofline` do more work on first use."""

    def __init__(
        self, call: Call, is_own: Callable[[str], bool] = is_user_file, /, **options: Any
    ) -> None:
        """`is_own` says which files hold the user's lines, and `options` are for `jax.jit`."""
        traced = call.trace(**options)
        self._traced, self._lowered = traced, traced.lower()
        self.compiled: jax.stages.Compiled = compiling.afresh(self._lowered)
        executable = self.compiled.runtime_executable()
        self.devices = executable.local_devices() if executable else jax.local_devices()[:1]
        self._shardings = shardings = shardings_of(self.compiled)
        self.module = hlo.parse(self.compiled.as_text() or "")
        self.schedule = hlo.schedule(self.module)
        self.origins = Origins(self.module, traced.jaxpr.jaxpr, is_own)
        self.program = self._read()
        known = None if as_jitted(call) and not options else options.get("compiler_options") or {}
        self._variants = shardings and donation.Variants(traced, self.compiled, shardings, known)

    @property
    def has_effects(self) -> bool:
        """Whether it does more than compute its results, such as write to a reference."""
        captured = self._traced.jaxpr.consts
        return bool(self._traced.jaxpr.effects) or any(isinstance(x, jax.Ref) for x in captured)

    @cached_property
    def donation(self) -> Donation:
        peak = self.program.memory.peak_bytes
        unknown = Donation((), (), peak, peak, peak, compared=False)
        return self._variants.compare(self.program.memory) if self._variants else unknown

    @cached_property
    def passes(self) -> Passes:
        return passes.passes(self._lowered)

    @cached_property
    def roofline(self) -> Roofline:
        return Roofline.of(self.program.kernels, rates.measure(self.devices[0], self.program.dtype))

    def _read(self) -> Program:
        module, schedule, origins = self.module, self.schedule, self.origins
        barred = {*schedule.barred, *self._before_barriers(module)}
        kernels = boundaries.kernels(module, schedule, origins, barred)
        hoisted = schedule.parameters[: max(len(schedule.parameters) - self._input_count(), 0)]
        constants = captured.arrays(self._traced.jaxpr, [hlo.shape_bytes(p.shape) for p in hoisted])
        held, fullest = buffers.buffers(module, schedule, kernels, self._slots(), constants)
        names = {parameter.name for parameter in hoisted}
        held = tuple(replace(b, role="captured") if b.name in names else b for b in held)
        mesh = mesh_of(self._shardings, len(self.devices))
        return Program(
            name=self._traced.fun_name,
            backend=self.devices[0].platform,
            mesh=mesh,
            arguments=tuple(self._arguments()),
            memory=donation.memory_of(self.compiled, sum(size for _, size in constants)),
            buffers=held,
            fullest=fullest,
            kernels=kernels,
            collectives=tuple(collectives.collectives(module, schedule, origins, mesh)),
        )

    def _input_count(self) -> int:
        """How many arguments the program uses, counting the references that it captures."""
        if self._shardings:
            return sum(sharding is not None for sharding in self._shardings.inputs)
        jaxpr = self._traced.jaxpr
        return len(jaxpr.in_avals) + sum(isinstance(x, jax.Ref) for x in jaxpr.consts)

    def _before_barriers(self, module: hlo.Module) -> set[str]:
        if "optimization_barrier" not in self._lowered.as_text():
            return set()
        written = self._lowered.compiler_ir("hlo")
        text = written.as_hlo_module().to_string() if written else ""
        return boundaries.before_barriers(hlo.parse(text), module)

    def _slots(self) -> dict[str, list[placement.Slot]]:
        """The buffer assignment, by instruction. Empty on a backend that does not expose it."""
        stats = self.compiled.memory_analysis()
        assignment = getattr(stats, "serialized_buffer_assignment_proto", b"")
        executable = self.compiled.runtime_executable()
        if not assignment or executable is None:
            return {}
        module = executable.hlo_modules()[0].as_serialized_hlo_module_proto()
        return placement.slots(assignment, module)

    def _arguments(self) -> Iterator[Argument]:
        names, avals = donation.argument_names(self._traced), self._traced.jaxpr.in_avals
        shardings = self._shardings.inputs if self._shardings else ()
        for name, aval, sharding in zip(names, avals, shardings, strict=False):
            shape = f"{aval.dtype}[{','.join(map(str, aval.shape))}]"
            if sharding is None:
                yield Argument(name, shape, "unused", 0)
                continue
            size = math.prod(sharding.shard_shape(aval.shape)) * aval.dtype.itemsize
            spec = getattr(sharding, "spec", ())
            yield Argument(name, shape, f"P({', '.join(map(repr, spec))})", size)
