"""Where arrays live: placement on one device, and sharding over a mesh of simulated ones."""

import jax
import numpy as np


def teaser() -> tuple[str, str]:
    """A one-liner and its result. It needs no worker and compiles nothing."""
    return "jax.device_put(np.ones(3)).committed", str(jax.device_put(np.ones(3)).committed)
