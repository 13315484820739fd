import json
import re
from pathlib import Path

import jax
import pytest

from arrayscope.inspector.examples import EXAMPLES
from arrayscope.inspector.report import KINDS
from tests.arrayscope.inspector.inspecting import assert_finds, inspect
from tests.tiers import sampled

HERE = Path(__file__).parent
SNIPPETS = json.loads((HERE.parents[1] / "data" / "snippets.json").read_text())
MISSED = json.loads((HERE.parents[1] / "data" / "missed.json").read_text())
PROGRAMS = [
    pytest.param(*program.split("\n", 1), id=program.split("\n", 1)[0])
    for file in sorted((HERE / "programs").glob("*.txt"))
    for program in re.split(r"^=== ", file.read_text(), flags=re.MULTILINE)[1:]
]


def expect(report, kind, lines, source):
    is_of_subnormals = kind == "underflow" and re.search(r"e-(39|4\d)\b", source)
    if (is_of_subnormals or kind == "aliased-host-buffer") and jax.default_backend() != "cpu":
        pytest.skip("Only the CPU drops subnormal numbers, and shares NumPy's memory.")
    if kind == "jit-eager-mismatch" and not jit_and_eager_differ(source):
        pytest.skip("On this CPU and this JAX, jit and eager agree here.")
    if kind:
        assert_finds(report, kind, lines)
    else:
        assert report.findings == ()


def jit_and_eager_differ(source):
    """Whether they do depends on the CPU and on the version of JAX."""
    results = []
    for disabled in (False, True):
        names = {"jax": jax, "jnp": jax.numpy}
        with jax.disable_jit(disabled):
            exec(source + "\nresult = globals().get('result', 0)", names)
        results.append(repr(jax.numpy.asarray(names["result"]).tolist()))
    return results[0] != results[1]


@pytest.mark.long
@pytest.mark.parametrize("snippet", SNIPPETS, ids=[snippet["id"] for snippet in SNIPPETS])
def test_reported_problems_are_found_and_their_fixes_are_clean(snippet):
    if "fixed" in snippet:
        assert inspect(snippet["fixed"], snippet["x64"]).findings == ()
    report = inspect(snippet["code"], snippet["x64"])
    expect(report, snippet["kind"], snippet["lines"], snippet["code"])


MISSED_KINDS = {
    "norm-gradient-at-zero": "nan-gradient",
    "where-hides-nan-branch": "nan-gradient",
    "zero-times-log-zero": "invalid-operation",
    "cholesky-of-smooth-kernel": "invalid-operation",
    "solve-beyond-float32": "lost-digits",
    "loss-ignores-its-argument": "zero-gradient",
    "smooth-function-built-from-kinks": "gradient-at-kink",
    "python-loop-unrolled-in-jit": "unrolled-loop",
    "recurrence-amplifies-rounding": "lost-digits",
    "jit-keeps-old-global": "stale-capture",
    "one-key-two-draws": "key-reuse",
    "column-minus-vector-mse": "silent-broadcast",
    "array-from-long-list": "slow-conversion",
}


@pytest.mark.long
@pytest.mark.parametrize("name", MISSED_KINDS)
def test_problems_that_fit_no_pattern_are_found_and_their_fixes_are_clean(name):
    (problem,) = (problem for problem in MISSED if problem["id"] == name)
    assert_finds(inspect(problem["code"]), MISSED_KINDS[name], problem["lines"])
    assert inspect(problem["fixed"]).findings == ()


@pytest.mark.long
@pytest.mark.parametrize(("name", "source"), PROGRAMS)
def test_program(name, source):
    marks = {n: line.partition("#! ")[2] for n, line in enumerate(source.split("\n"), 1)}
    lines = [number for number, kind in marks.items() if kind]
    report = inspect(source, x64=name.endswith("x64on"))
    expect(report, marks[lines[0]] if lines else None, lines, source)


CAUSES = {
    **{"attention": "np.sqrt", "timestamps": "asarray", "ids": "stack", "pixels": "sky + cloud"},
    **{"softplus": "exp(z)", "likelihood": ".prod()", "counter": "total + token"},
    **{"variance": "- mean**2", "hilbert": "solve", "fused": "a * a", "entropy": "jnp.log(p)"},
    **{"distance": "sqrt", "accuracy": "round", "log-loss": "maximum", "neighbours": "day + 1"},
    **{"histogram": ".set(", "buffer": ".set(", "discount": ".set(", "checkpoint": "step(weights)"},
    **{"staging": "buffer[:] =", "darts": "y = jax", "schedule": "-rate", "regression": "- y)"},
    **{"benchmark": "- start", "first-call": "gelu(x).block", "sequences": "pool(jnp"},
    **{"pendulum": "range(60)", "one-by-one": "for i in", "long-list": "array(readings)"},
    **{"divergence": "w + 0.1", "stale-state": "new_params =", "stuck-parameter": "w - rate"},
    **{"hidden-nan": "norm(w)", "failed-solve": "minimize(valley"},
    **{"branch": "if size", "training": None},
}
"""For each example, some text from the line that causes its finding."""


@pytest.mark.parametrize("name", sampled(EXAMPLES, every=3))
def test_each_example_shows_its_kind_on_its_line(name):
    example, cause = EXAMPLES[name], CAUSES[name]
    lines = [n for n, line in enumerate(example.source.split("\n"), 1) if cause and cause in line]
    expect(inspect(example.source), example.kind, lines, example.source)


def test_jit_and_eager_differ_in_some_program_on_every_machine():
    sources = [program.values[1] for program in PROGRAMS if "#! jit-eager" in program.values[1]]
    assert any(map(jit_and_eager_differ, sources))


def test_every_kind_has_a_module_an_example_and_a_row_in_the_manual():
    root = HERE.parents[2]
    manual = (root / "docs" / "inspect.md").read_text()
    assert {example.kind for example in EXAMPLES.values()} == {*KINDS, ""}
    for kind in KINDS:
        assert (root / "arrayscope/inspector/kinds" / f"{kind.replace('-', '_')}.py").exists()
        assert f"| `{kind}` |" in manual
