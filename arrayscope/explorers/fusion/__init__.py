"""Fusion: what a function compiles to, and how much of jit's speed that explains."""

import jax

from arrayscope import hlo, units
from arrayscope.explorers.fusion.programs.chain import chain


def teaser() -> tuple[str, str]:
    """A line of code for the Start page, and what it has just done."""
    traced = jax.jit(chain).trace(jax.ShapeDtypeStruct((1024,), "float32"))
    kernels = hlo.kernels(traced.lower().compile().as_text() or "")
    result = f"{len(traced.jaxpr.eqns)} operations, {units.counted(len(kernels), 'kernel')}"
    return "jit(lambda x: (x * 2.0 + 1.0) ** 2)", result
