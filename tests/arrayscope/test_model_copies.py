"""A model that changes itself when called survives `audit` and `explain`, however it is reached."""

import functools

import numpy as np
import pytest

import arrayscope
from arrayscope.model_copies import with_own_models

X = np.linspace(0.1, 1, 16, dtype=np.float32)
WAYS = {
    "itself": lambda model, jitted: model,
    "method": lambda model, jitted: model.__call__,
    "partial": lambda model, jitted: functools.partial(jitted, model),
    "enclosed": lambda model, jitted: lambda x: jitted(model, x),
    "global": lambda model, jitted: eval(
        "lambda x: [f(m, x) for _ in 'a']", {"f": jitted, "m": model}
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_function_is_traced_and_the_model_left_alone(nnx, way):
    model = nnx.Dropout(0.3, rngs=nnx.Rngs(0))
    function = WAYS[way](model, nnx.jit(lambda model, x: model(x)))
    report = arrayscope.audit(function, X, formats="bfloat16")
    assert 0 < report["bfloat16"].error < 0.01
    assert report.error_sources("bfloat16")
    assert arrayscope.explain(function, X).peak_bytes >= 2 * X.nbytes
    assert model.rngs.count[...] == 0


def test_plain_containers_and_functions_are_not_rebuilt():
    settings = {"b": 1, "a": 2, 3: 4}

    def keys():
        return list(settings)

    assert with_own_models(keys) is keys
    assert with_own_models(functools.partial(list, settings))() == ["b", "a", 3]
