"""Answers spelt unlike any in the catalog, each with the known mistake that it is, if any.

One that merely fails as a known mistake does is left to the diagnosis from evidence.
"""

RIGHT = "right"
DONATING = "jax.jit(lambda c: c.at[index].set(row), donate_argnums=0)"
SPELLINGS = {
    "fused_chain": {
        "return jnp.array([(2 * float(v) + 1) ** 2 for v in x], jnp.float32)": RIGHT,
        "return jax.jit(lambda x: 4 * (x + 0.5) ** 2, donate_argnums=0)(x)": RIGHT,
        "return 4 * x * x + 1": "squares_the_product",
        "return jnp.max((2 * x + 1) ** 2)": None,
        "return jnp.sum((2 * x + 1) ** 2)": "reduces",
        "return ((2 * x + 1) ** 2)[::-1]": None,
        "return ((2 * x + 1) ** 2).astype(jnp.int32)": None,
        "return jnp.float32((2 * jnp.bfloat16(x) + 1) ** 2)": None,
        "return x * 0": None,
    },
    "force_float32": {
        "return jnp.asarray(np.float32(x_int) + np.float32(x_float64))": RIGHT,
        "return jnp.float32(np.float64(x_int) + np.float64(x_float64))": "adds_first",
        "return jnp.float32(x_int) + x_float64": None,
        "return add(x_int, x_float64)\nONE = np.ones(1)\n"
        "add = jax.jit(lambda a, b: jnp.float32((jnp.float32(a) + jnp.float32(b)) * ONE))": RIGHT,
    },
    "masked_mean": {"return values[mask].sum() / jnp.count_nonzero(mask)": "divides_by_an_integer"},
    "stable_variance": {
        "return jnp.maximum(x @ x / len(x) - x.mean() ** 2, 0)": None,
        "return jnp.mean(x - x.mean()) ** 2": None,
    },
    "donated_update": {
        f"print(cache); return {DONATING}(cache)": RIGHT,
        f"return {DONATING}(cache + 0)": "not_donated",
    },
    "replace_row": {"return jnp.vstack([matrix[:index], row, matrix[index + 1 :]])": None},
    "take_window": {
        "return jnp.roll(x, -start)[:size] * (start + jnp.arange(size) < len(x))": None
    },
    "histogram": {"return jnp.histogram(indices, bins)[0].astype(jnp.int32)": None},
    "wait_for_all": {"print(results); return results": "copies_to_the_host"},
    "honest_timer": {
        "float(work()); t = clock(); work().sum().block_until_ready(); return clock() - t": RIGHT,
        "t = clock(); float(work() + work()); return (clock() - t) / 2": None,
    },
    "logistic_map": {"for n in range(steps): x = (1 - x) * (rate * x)\n    return x": "unrolled"},
    "pairwise_distances": {
        "return jnp.stack([((row - b) ** 2).sum(1) for row in a])": RIGHT,
        "return jax.jit(lambda d: (d * d).sum(-1))(a[:, None] - b)": "broadcasts_eagerly",
    },
    "add_bias": {"return jax.jit(jnp.add)(x, jax.device_put(bias))": None},
}
