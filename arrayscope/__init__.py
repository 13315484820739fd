"""See what JAX really does with an array."""
