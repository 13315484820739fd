"""The parts of the checker that import JAX and run code. Only workers import them."""
