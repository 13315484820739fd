"""A program that JAX's persistent cache holds from before an edit gets today's lines."""

import json
import os
import subprocess
import sys

import pytest

PROGRAM = """\
import jax
import numpy as np

@jax.jit
def f(x):
    return jax.numpy.sort(x @ x)

x = np.ones((600, 600), np.float32)
f(x).block_until_ready()
"""
EXPLAINING = """
import arrayscope
report = arrayscope.explain(f, x)
print(sorted({kernel.line for kernel in report.kernels}), len(report.passes) > 1)
print(jax.config.jax_enable_compilation_cache)
"""


@pytest.mark.long
def test_explain_and_profile_follow_an_edit(tmp_path):
    script, cache, times = tmp_path / "program.py", tmp_path / "cache", tmp_path / "times.json"
    environment = os.environ | {
        "JAX_COMPILATION_CACHE_DIR": str(cache),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }

    def run(source, *command):
        script.write_text(source)
        words = [sys.executable, *command, script]
        return subprocess.run(words, env=environment, capture_output=True, text=True, check=True)

    run(PROGRAM)
    assert any(cache.iterdir())
    moved = "\n" * 10 + PROGRAM
    assert run(moved + EXPLAINING).stdout == "[16] True\nTrue\n"
    run(moved, "-m", "arrayscope", "profile", "--json", times)
    lines = json.loads(times.read_text())["lines"]
    assert max(lines, key=lambda line: line["computing"])["line"] == 16
