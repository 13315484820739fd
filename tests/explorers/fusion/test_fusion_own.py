"""Fusion of a user's own function."""

import time

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayscope import runner
from explorers.fusion import builtin, evidence, jobs, own
from explorers.fusion.lines import Profiled
from explorers.fusion.program import SIZES
from pages.fusion.figures import dataflow
from tests.tiers import sampled

F = "def f(x):\n    return jnp.tanh(x) + 1\n"
DENSE = "def dense(params, x):\n    return x @ params['w'] + params['b']\n"
FORGED = ([], "<i>", "\ud800", "f32[" + "9" * 300, "f32[" + "9" * 300 + "]")


def studied(source, monkeypatch):
    """In this process, and only at the first size."""
    monkeypatch.setattr(jobs, "OWN_SWEEP_SECONDS", 600)
    monkeypatch.setattr(jobs, "_PROFILE_SECONDS", 600)
    monkeypatch.setattr(jobs, "profiled", lambda _, call, __: Profiled(call.elements))
    monkeypatch.setattr("explorers.fusion.pace.SECONDS_PER_SIZE", 0)
    events = []
    for target in (jobs.examine_own, jobs.time_own):
        target({"source": source}, events.append)
    return jobs.read(events)


@pytest.mark.parametrize(
    "source",
    [
        F + "f(jnp.ones(10))",
        F + "print(jax.jit(f)(np.ones(10, 'f')).block_until_ready())",
        F + "x = jnp.ones(10)",
        F + "args = (jnp.ones(10),)",
        F + "def arguments():\n    return jnp.ones(10)",
        F + "def main():\n    y = f(x=jnp.ones(10))\nif __name__ == '__main__':\n    main()",
        F + "def show(n):\n    print(n)\nf(jnp.ones(10))\nshow(3)",
        "@jax.jit\n" + F + "f(jnp.ones(10))",
        "f = lambda x: jnp.tanh(x) + 1\nf(jnp.ones(10))",
        "def g(x):\n    return jnp.tanh(x)\ndef f(x):\n    return g(x) + 1\nf(jnp.ones(10))",
        "import functools\n@functools.partial(jax.jit, static_argnums=1)\n"
        "def f(x, name):\n    return getattr(jnp, name)(x) + 1\nf(jnp.ones(10), 'tanh')",
    ],
)
def test_the_function_and_its_example_are_found_however_they_are_written(source):
    program = own.load(source)
    found = evidence.examine(program.typical_call(), program.filename)
    assert [kernel.operations[0].opcode for kernel in found.eager.kernels] == ["tanh", "add"]
    assert (found.elements, found.eager.parameters[0].opcode) == (10, "x")
    assert program.call(program.sizes[1]).elements == SIZES[1]


@pytest.mark.parametrize(
    ("source", "shapes"),
    [
        (
            DENSE + "dense({'w': jnp.ones((4, 2)), 'b': jnp.ones(2)}, jnp.ones((4, 4)))",
            [(2,), (4, 2), (256, 4)],
        ),
        ("def f(a, b):\n    return a * b\nf(jnp.ones(3), jnp.ones(3))", [(1024,), (1024,)]),
        ("def f(a):\n    return a @ a\nf(jnp.ones((3, 3)))", [(32, 32)]),
        (
            "def f(key, x):\n    return x + jax.random.normal(key, x.shape)\n"
            "f(jax.random.key(0), jnp.ones(3))",
            [(), (1024,)],
        ),
    ],
    ids=["batch", "together", "square", "key"],
)
def test_an_example_grows_along_axes_that_the_function_accepts(source, shapes):
    program = own.load(source)
    assert [array.shape for array in program.call(program.sizes[2]).arrays] == shapes


@pytest.mark.parametrize(
    ("call", "spelling"),
    [
        ("jax.grad(loss)(x)", "jax.grad(loss)"),
        ("jax.jit(jax.grad(loss))(x)", "jax.jit(jax.grad(loss))"),
        ("jax.grad(jax.jit(loss))(x)", "jax.grad(jax.jit(loss))"),
        ("slope = jax.grad(loss)\nslope(x)", "slope"),
        ("slope = jax.grad(loss)", "slope"),
    ],
)
def test_a_transformed_function_is_named_as_it_was_written(call, spelling):
    program = own.load(f"def loss(x):\n    return (x * x).sum()\nx = jnp.ones(2)\n{call}")
    example = program.typical_call()
    assert program.notes[0].startswith(f"This is about {spelling}, ")
    assert example.function(*example.arrays).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("return x if x[0] > 0 else -x", "jnp.where"),
        ("return np.sin(x)", "jnp"),
        ("return x * (0 <= x[0] < 3)", "&"),
        ("return x ^ 2", "**"),
        ("return jax.lax.scan(lambda c, _: (c, c), x, length=x[0].astype(int))[0]", "static"),
    ],
)
def test_an_error_of_jax_is_explained(body, advice, monkeypatch):
    source = f"def f(x):\n    {body}\nf(jnp.ones(3))"
    failure = studied(source, monkeypatch).failure
    assert failure.line == 2
    assert advice in failure.explanation().fix


@pytest.mark.parametrize(
    "ending",
    [
        "step(x)",
        "for _ in range(3):\n    x = step(x)",
        "def train(x):\n    return step(x)\ntrain(x)",
        "del x\nstep.lower(jax.ShapeDtypeStruct((2, 3), 'float32'))",
        "y = step(jax.ShapeDtypeStruct((2, 3), 'float32'))\nassert y.shape == (6,)",
    ],
)
def test_a_donating_step_is_drawn_and_timed(ending, monkeypatch):
    step = "step = jax.jit(lambda x: x.reshape(6) - 1, donate_argnums=0)\nx = jnp.ones(6)\n"
    report = studied(step + ending, monkeypatch)
    assert (report.failure, report.evidence.agreement.compared) == (None, 6)
    assert len(report.points) == 1


def test_a_function_of_one_fixed_shape_is_timed_at_that_shape(monkeypatch):
    report = studied("def f(x):\n    return x.reshape(2, 3)\nf(jnp.ones(6))", monkeypatch)
    assert [point.elements for point in report.points] == [6]
    assert "only that size" in report.notes[-1]


def test_a_function_that_recompiles_on_every_eager_call_is_noticed(monkeypatch):
    source = "def f(x):\n    return jax.jit(lambda y: y + 1)(x)\nf(jnp.ones(4))"
    assert studied(source, monkeypatch).points[0].eager_recompiles


def test_an_empty_example_is_drawn_but_not_timed(monkeypatch):
    report = studied("def f(x):\n    return x * 2\nf(jnp.ones(0))", monkeypatch)
    assert (report.evidence.elements, report.points) == (0, ())
    assert "nothing to time" in report.stopped


@pytest.mark.parametrize(
    "source",
    sampled(
        [
            builtin.STARTERS["error"].source,
            builtin.source("softmax"),
            "def f(x):\n    return x\nf(jnp.ones(3))",
            "def f(x):\n    return x * 2\nf(jnp.float32(3))",
            "def f(x):\n    return {'n': 3, 'mask': ~x}\nf(jnp.ones(3, bool))",
            "def f(key):\n    return jax.random.split(key)\nf(jax.random.key(0))",
            "def f(x):\n    jax.debug.print('{}', x[0])\n    return x[::2]\nf(jnp.ones(4))",
            "def f(x):\n    return (x ** 2).sum()  # é\njax.vmap(jax.grad(f))(jnp.ones((4, 4)))",
            "def f(x):\n    return jax.lax.fori_loop(0, 3, lambda i, y: y * y, x)\nf(jnp.ones(4))",
            "def f(x):\n    for _ in range(90):\n        x = x + 1\n    return x\nf(jnp.ones(4))",
            "def f(x):\n    return x @ x\ndef arguments(n):\n    return jnp.ones((n, n))",
        ],
        every=3,
    ),
    ids=range(11),
)
def test_unusual_functions_get_diagrams_and_a_timing(source, monkeypatch):
    report = studied(source, monkeypatch)
    assert (report.failure, len(report.points)) == (None, 1)
    markup, _ = dataflow.draw(report.evidence, source, room=20)
    assert 2 <= markup.count('<li style="top') <= 2 * dataflow.MAX_ROWS


@pytest.mark.parametrize(
    ("source", "cause", "line"),
    [
        ("x = 1", "No function", None),
        (F, "such as f(jnp.ones(1000))", None),
        (F + "args = 1, 2", "do not fit", None),
        (F + "args = (1.0,)", "is an array", None),
        ("def f(x):\n    x + 1\nf(jnp.ones(3))", "`return` missing", None),
        ("def f(x):\n    return y\nf(jnp.ones(3))", "NameError", 2),
        ("def f(x):\n    if x[0]:\n        return x\nf(jnp.ones(3))", "TracerBoolConversion", 2),
        (F + "f(jax.ShapeDtypeStruct((2**20, 2**20), 'float32'))", "need only their shapes", None),
        ("\nbreak", "SyntaxError", 2),
    ],
)
def test_a_mistake_is_named_with_its_line(source, cause, line, monkeypatch):
    failure = studied(source, monkeypatch).failure
    assert cause in failure.message
    assert failure.line == line


def test_markup_in_the_source_stays_text(monkeypatch):
    source = "def f(d):\n    return d['<img src=x>'] * 2\nf({'<img src=x>': jnp.ones(3)})"
    markup, _ = dataflow.draw(studied(source, monkeypatch).evidence, source, room=20)
    assert "<img" not in markup
    assert "&lt;img" in markup


def test_a_worker_streams_lines_and_then_timings_despite_a_print_in_the_function():
    source = "def f(x):\n    print('.' * 999)\n    return x * 2 + 1\nf(jnp.ones(8))"
    ticket = runner.submit(jobs.own_job(source, timed=True))
    while len(ticket.events) < 2 and ticket.wait(0) is None:
        time.sleep(0.05)
    ticket.cancel()
    report = jobs.read(ticket.wait().events)
    assert report.lines.elements == 8
    assert report.stopped or report.points[0].elements == SIZES[0]


def test_a_function_that_leaves_no_time_for_other_sizes_still_gets_its_lines(monkeypatch):
    monkeypatch.setattr(jobs, "OWN_SWEEP_SECONDS", 0)
    events = []
    jobs.time_own({"source": F + "f(jnp.ones(10))"}, events.append)
    report = jobs.read(events)
    assert 2 in {line.line for line in report.lines.profile.lines}
    assert (report.points, "no time was left" in report.stopped) == ((), True)


def test_a_batch_that_follows_many_weights_is_what_grows():
    source = "def f(ws, x):\n    return sum(x @ w for w in ws)\n"
    program = own.load(source + "f([jnp.ones((4, 4))] * 12, jnp.ones((3, 4)))")
    assert "the values of x are repeated" in program.notes[-1]


@given(st.data())
def test_a_forged_report_is_refused_or_drawn(data):
    event = msgspec.json.decode(msgspec.json.encode(jobs.Report(evidence.of_example("softmax"))))
    parent, key = event, "evidence"
    while isinstance(child := parent[key], dict | list) and child:
        keys = list(child) if isinstance(child, dict) else range(len(child))
        parent, key = child, data.draw(st.sampled_from(keys))
    parent[key] = data.draw(st.none() | st.integers() | st.floats() | st.sampled_from(FORGED))
    report = jobs.read([event])
    if report.failure is None:
        markup, _ = dataflow.draw(report.evidence, builtin.source("softmax"), room=20)
        assert b"<i>" not in markup.encode()
