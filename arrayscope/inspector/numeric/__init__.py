"""Follows the numbers: repeats each JAX operation in NumPy, in wider precision."""
