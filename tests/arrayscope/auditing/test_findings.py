"""The findings of an audit: their kinds, lines and words."""

import math
import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import scipy

import arrayscope
from tests.arrayscope.auditing.by_hand import X, found, line_of


def normalised(x):
    power = (x * x).mean()
    return x / jnp.sqrt(power + 1e-8)


def test_findings_name_the_file_and_the_line():
    report = arrayscope.audit(normalised, 300 * X, formats=[jnp.bfloat16, np.dtype("float16")])
    assert list(report) == ["bfloat16", "float16"]
    assert report["bf16"].findings == []
    assert found(report[jnp.float16]) == [("overflow", line_of(normalised, "x * x"))]
    (finding,) = report["float16"].findings
    assert isinstance(finding, arrayscope.Finding)
    assert finding.file == __file__
    assert report["float16"].error == 1


def test_a_python_number_that_the_format_cannot_hold_is_found():
    report = arrayscope.audit(normalised, 0 * X, formats="float16")["float16"]
    assert found(report) == [("underflow", line_of(normalised, "1e-8"))]
    assert report.error == math.inf


def test_a_nan_is_not_put_down_to_a_cancellation_in_other_elements():
    def weighted(x):
        weights = jnp.exp(x)
        inverse = 1 / weights
        return (inverse + 3e-3) - inverse

    report = arrayscope.audit(weighted, jnp.array([-20.0, *[-1.0] * 63]), formats="float16")
    by_kind = {finding.kind: finding for finding in report["float16"].findings}
    assert by_kind["underflow"].line == line_of(weighted, "jnp.exp")
    assert by_kind["underflow"].way[-1].value.endswith("nan")
    assert not by_kind["cancellation"].way


def distances(x):
    squares = (x * x).sum(1)
    return squares[:, None] + squares - 2 * x @ x.T


def gaussian_process(x):
    return jnp.linalg.cholesky(jnp.exp(-((x - x.T) ** 2)) + 1e-4 * jnp.eye(len(x), dtype=x.dtype))


@pytest.mark.parametrize(
    ("function", "x", "format", "kind"),
    [
        (distances, np.tile(X, (2, 1)) + 30, "bfloat16", "cancellation"),
        (gaussian_process, X.reshape(-1, 1), "float16", "invalid-operation"),
        (lambda x: jax.nn.standardize(x), 300 * X, "float16", "overflow"),
    ],
)
def test_a_large_error_is_put_down_to_its_own_cause(function, x, format, kind):
    report = arrayscope.audit(function, x, formats=format)[format]
    assert report.error > 0.5
    assert [finding.kind for finding in report.findings] == [kind]


@pytest.mark.parametrize("special", [scipy.special.sici, partial(scipy.special.hyp1f1, 0.3, 0.7)])
def test_the_inside_of_a_special_function_is_not_blamed(special):
    report = arrayscope.audit(lambda x: special(x), abs(X) / 4, formats="bfloat16")
    assert report["bfloat16"].findings == []


def test_a_cast_that_rounding_decides_is_named():
    x = np.linspace(0.5, 1, 200, dtype=np.float32)
    report = arrayscope.audit(lambda x: (x * 200).astype(int), x, formats="bfloat16")
    (finding,) = report["bfloat16"].findings
    assert re.match(r"The cast of [\d.]+ to int32 gave \d+ where the float64", finding.message)
