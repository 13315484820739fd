"""Splits a test's cases between `make test` and `make test-all`."""

import pytest


def sampled(cases, every):
    """The cases for `parametrize`. All but the first and then every nth are marked `long`."""
    return [
        pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.long)
        if number % every
        else case
        for number, case in enumerate(cases)
    ]
