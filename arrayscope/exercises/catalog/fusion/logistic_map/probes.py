import jax
import jax.extend.core

from arrayscope.exercises.authoring import measure


def _operations(jaxpr):
    return len(jaxpr.eqns) + sum(map(_operations, jax.extend.core.subjaxprs(jaxpr)))


def program_size(logistic_map, x, rate, steps):
    """Also traced with 300 steps."""
    traced = jax.make_jaxpr(lambda x: logistic_map(x, rate, 300))(x)
    measure("Operations in the program", _operations(traced.jaxpr), at_most=100)
    return logistic_map(x, rate, steps)
