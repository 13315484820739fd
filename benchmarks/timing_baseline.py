"""An independent `timeit` script. It imports nothing from Arrayscope.

    python benchmarks/timing_baseline.py WORK VARIANT SIZE

prints the seconds that one call takes.
"""

import statistics
import sys
import timeit
from collections.abc import Callable

import jax
import jax.numpy as jnp


def chain(x: jax.Array) -> jax.Array:
    return ((x * 2.0) + 1.0) ** 2


def per_call(call: Callable[[], object]) -> float:
    call()
    timer = timeit.Timer(call)
    number, _ = timer.autorange()
    return statistics.median(timer.repeat(5, number)) / number


def time_chain(variant: str, elements: int) -> float:
    x = jnp.linspace(-3.0, 3.0, elements)
    functions: dict[str, Callable[[jax.Array], jax.Array]] = {
        "eager": chain,
        "unfused": jax.jit(chain, compiler_options={"xla_disable_hlo_passes": "fusion"}),
        "fused": jax.jit(chain),
        "floor": jax.jit(lambda x: -x),
    }
    function = functions[variant]
    return per_call(lambda: function(x).block_until_ready())


def time_product(variant: str, side: int) -> float:
    x = jnp.ones((side, side))
    product = jax.jit(lambda x: x @ x)
    results = [product(x)]
    if variant == "honest":
        return per_call(lambda: product(x).block_until_ready())
    if variant == "first_call":
        return per_call(lambda: jax.jit(lambda x: x @ x)(x).block_until_ready())
    if variant == "ready":
        return per_call(lambda: (x @ x).block_until_ready())
    # Unblocked calls are timed one by one, each with the device idle.
    timer = timeit.Timer(
        lambda: results.append(product(x)), lambda: results.pop().block_until_ready()
    )
    return statistics.median(timer.repeat(15, 1))


if __name__ == "__main__":
    work, variant, size = sys.argv[1:]
    print({"chain": time_chain, "product": time_product}[work](variant, int(size)))
