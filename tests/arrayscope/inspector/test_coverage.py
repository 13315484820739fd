"""A report is clean only if everything was checked."""

import multiprocessing
import queue
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arrayscope
from arrayscope.engine import compatibility, statistics
from arrayscope.inspector import budget
from arrayscope.inspector.kinds.overflow import Overflow
from arrayscope.inspector.report import KINDS
from tests.arrayscope.inspector.inspecting import marked_line, places
from tests.tiers import sampled

LARGE = budget.HOST_ELEMENTS + 8


def root(x, poison):
    return x + jnp.sqrt(1 - 2 * poison)


def ratio(x, poison):
    return x / (1 - poison)


def in_scan(step):
    def scanned(x, poison):
        poisons = jnp.zeros(700).at[600].set(poison)
        return jax.lax.scan(lambda carry, one: (step(carry, one), None), x, poisons)[0]

    return scanned


def through_a_reference(step):
    def stored(x, poison):
        box = jax.new_ref(x)
        box[...] = step(box[...], poison)
        return box[...]

    return stored


def beside_a_large_array(step):
    return lambda x, poison: step(jnp.broadcast_to(x[0], LARGE), poison)[:2]


def in_thread(call):
    def threaded(*args):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(call, *args).result()

    return threaded


INSIDE = (in_scan, through_a_reference, jax.jit, jax.checkpoint)


@pytest.mark.long
@settings(max_examples=10)
@given(
    fault=st.sampled_from([root, ratio]),
    is_large=st.booleans(),
    layers=st.lists(st.sampled_from(INSIDE), max_size=2, unique=True),
    way=st.sampled_from(["jit", "donating", "ahead", "thread"]),
    bad_step=st.sampled_from([0, 77]),
)
def test_a_planted_nan_or_inf_is_found_on_its_line(fault, is_large, layers, way, bad_step):
    step = beside_a_large_array(fault) if is_large and in_scan not in layers else fault
    for layer in layers:
        step = layer(step)

    def with_metrics(x, poison, hits):
        return step(x, poison), list(hits / 2)

    random, x = np.random.default_rng(0), jnp.ones(2)
    with arrayscope.watch() as report:
        call = jax.jit(with_metrics, donate_argnums=0 if way == "donating" else ())
        if way == "ahead":
            call = call.lower(x, np.float32(0), np.ones(6, np.float32)).compile()
        call = in_thread(call) if way == "thread" else call
        for number in range(bad_step + 2):
            hits = random.integers(0, 2, 6).astype(np.float32)
            x, _ = call(x, np.float32(number == bad_step), hits)
    assert not np.isfinite(x).any()
    assert report.complete, report
    (finding,) = report.findings
    assert (finding.kind, finding.line) == ("invalid-operation", fault.__code__.co_firstlineno + 1)
    assert finding.step == (bad_step or None)
    assert finding.iteration == (600 if in_scan in layers else None)


def logarithm(x, poison):
    return x + jnp.log(1 - poison)


def only_where_valid(x, poison):
    return jnp.where(jnp.isfinite(x), jnp.log(jnp.isfinite(x) - poison), x)


def beside_placeholders(x, poison):
    return jnp.where(jnp.isinf(x), jnp.nan, jnp.sqrt(1 - 2 * poison))


def overflowing_sum(x, poison):
    return jnp.cumsum(x * jnp.where(poison, 3e38, 1)).at[-1].set(x[-1])


@pytest.mark.parametrize("is_faulty", [True, False])
def test_a_late_fault_in_one_long_loop_is_found_beside_placeholder_nans(is_faulty):
    def padded(x, poisons):
        def step(carry, poison):
            return carry.at[0].set(jnp.sqrt(1 - 2 * poison) * carry[0]), None  # root

        return jax.lax.scan(step, x.at[-1].set(jnp.nan), poisons)[0]

    poisons = jnp.zeros(700).at[600].set(is_faulty)
    report = arrayscope.inspect(jax.jit(padded), jnp.ones(LARGE), poisons)
    assert report.complete, report
    found = [(each.line, each.iteration) for each in report.findings]
    assert found == [(marked_line("root"), 600)] * is_faulty


def test_an_index_that_repeats_at_a_late_step_is_found(monkeypatch):
    monkeypatch.setattr(budget, "FUNCTION_OPERATIONS", 1)
    store = jax.jit(lambda buffer, slots: buffer.at[slots].set(jnp.array([1.0, 2.0])))  # write
    with arrayscope.watch() as report:
        for number in range(24):
            store(jnp.ones(8), np.array([1, 1 if number == 21 else 2]))
    found = [(each.kind, each.line, each.step) for each in report.findings]
    assert found == [("duplicate-index", marked_line("write"), 21)]


def moving_mask(size, filler, number):
    """Ones, with a placeholder in the last element and in another that changes with the step."""
    mask = np.ones(size, np.float32)
    mask[[-1, -2 - number % 3]] = filler
    return mask


@pytest.mark.parametrize(
    ("fault", "filler", "size", "way"),
    sampled(
        [
            (logarithm, -np.inf, 8, "jit"),
            (logarithm, -np.inf, 8, "eager"),
            (logarithm, np.inf, 50_000, "jit"),
            (logarithm, -np.inf, LARGE, "donating"),
            (beside_placeholders, np.inf, 8, "donating"),
            (only_where_valid, -np.inf, 8, "jit"),
            (overflowing_sum, np.inf, 8, "jit"),
        ],
        every=3,
    ),
)
@pytest.mark.parametrize("is_faulty", [True, False])
def test_a_late_fault_is_found_beside_a_mask(fault, filler, size, way, is_faulty, monkeypatch):
    monkeypatch.setattr(budget, "FUNCTION_OPERATIONS", 1)
    monkeypatch.setattr(budget, "SITE_OPERATIONS", 1)
    donated = 0 if way == "donating" else ()
    step = fault if way == "eager" else jax.jit(fault, donate_argnums=donated)
    bad_step = 20
    with arrayscope.watch() as report:
        for number in range(bad_step + 3):
            poison = jnp.asarray(np.float32(is_faulty and number == bad_step))
            mask = jnp.asarray(moving_mask(size, filler, number))
            step(mask, poison).block_until_ready()
    assert report.complete, report
    found = [(each.line, each.step) for each in report.findings if each.severity == "error"]
    line, when = fault.__code__.co_firstlineno + 1, None if way == "eager" else bad_step
    assert found == [(line, when)] * is_faulty


@pytest.mark.parametrize("is_stacked", [True, False])
@pytest.mark.parametrize("poison", [0, 1])
def test_a_late_fault_in_a_scan_is_found_beside_a_mask(is_stacked, poison):
    def body(carry, one):
        result = logarithm(carry, one)
        return (carry, result) if is_stacked else (result, None)

    poisons = np.zeros(3000, np.float32)
    poisons[2500] = poison
    report = arrayscope.inspect(jax.lax.scan, body, moving_mask(8, -np.inf, 0), poisons)
    assert report.complete, report
    found = [(each.kind, each.iteration) for each in report.findings]
    assert found == [("invalid-operation", 2500)] * poison


def test_beside_a_mask_an_inf_that_heals_in_a_loop_and_a_callback_not_taken_are_no_gap():
    @jax.jit
    def step(mask):
        total = jax.lax.while_loop(lambda x: x < 300, lambda x: x + 1 + 1 / (1 + jnp.exp(x)), 0.0)
        guard = partial(jax.pure_callback, np.negative, total)
        return mask + jax.lax.cond(total < 0, guard, lambda x: x, total)

    with arrayscope.watch() as report:
        for number in range(6):
            step(moving_mask(8, -np.inf, number)).block_until_ready()
    assert report.clean, report


def test_beside_a_mask_a_loop_that_waits_for_an_inf_still_ends():
    @jax.jit
    def step(mask):
        doubled = jax.lax.while_loop(jnp.isfinite, lambda x: x * 2, mask[0])
        return mask + 1 / doubled

    with arrayscope.watch() as report:
        for number in range(12):
            step(moving_mask(8, -np.inf, number)).block_until_ready()
    assert [each.kind for each in report.findings] == ["overflow"]


def test_a_fault_in_the_inspector_is_not_green(monkeypatch):
    monkeypatch.setattr(Overflow, "step", lambda *_: 1 / 0)
    with arrayscope.watch() as report:
        jnp.exp(jnp.ones(2))  # here
    assert (report.findings, report.complete, report.clean) == ([], False, False)
    assert f"Partly checked: not at test_coverage.py:{marked_line('here')}" in str(report)
    assert "ZeroDivisionError" in report.to_json()["unchecked"][0]
    assert "overflow" not in report.to_json()["checked"]
    assert "card good" not in report.to_html()


def test_a_fault_in_reading_a_steps_measurements_is_not_green(monkeypatch):
    monkeypatch.setattr(statistics.Reading, "result", lambda _: 1 / 0)
    assert not arrayscope.inspect(jax.jit(lambda x: jnp.log(x)), -jnp.ones(2)).complete


def test_a_jax_that_the_hooks_do_not_fit_is_not_green(monkeypatch):
    assert compatibility.misfit() == ""
    monkeypatch.setattr(compatibility, "GRADIENT", "renamed")
    monkeypatch.setattr(compatibility, "misfit", compatibility.misfit.__wrapped__)
    report = arrayscope.inspect(jnp.ones, 2)
    assert not report.complete
    assert "`jax.grad` is not recognised" in str(report)


def test_a_sampled_comparison_is_complete():
    step, x = jax.jit(lambda x: x * 0.5 + 1), jnp.ones(2)
    with arrayscope.watch() as report:
        for _ in range(600):
            x = step(x)
    (compared,) = report.to_json()["compared"]
    assert (report.clean, compared["calls"]) == (True, 600)
    assert len(compared["steps"]) < 600
    assert list(report.to_json()["checked"]) == list(KINDS)


def test_a_function_compiled_before_the_watch_is_neither_clean_nor_compared():
    halve = jax.jit(lambda x: x / 2).lower(jnp.ones(2)).compile()
    report = arrayscope.inspect(halve, jnp.ones(2))
    assert (report.result.tolist(), report.complete) == ([0.5, 0.5], False)
    assert not any(sample["steps"] for sample in report.to_json()["compared"])


def test_a_pool_that_started_before_the_watch_is_watched():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with arrayscope.watch() as report:
            pool.submit(lambda: jnp.log(-jnp.ones(2))).result()  # task
    assert places(report) == [("invalid-operation", marked_line("task"))]


def test_a_thread_of_ones_own_that_started_before_the_watch_makes_it_partial():
    tasks = queue.Queue()

    def work():
        jnp.log(tasks.get())

    thread = threading.Thread(target=work, name="loader")
    thread.start()
    with arrayscope.watch() as report:
        tasks.put(0.0)
        thread.join()
    assert not report.complete
    assert "'loader'" in str(report)


def test_only_a_child_process_that_may_run_python_makes_it_partial():
    assert arrayscope.inspect(subprocess.run, ["true"]).clean
    assert not arrayscope.inspect(subprocess.run, [sys.executable, "-S", "-c", ""]).complete
    child = multiprocessing.get_context("spawn").Process(target=int)
    report = arrayscope.inspect(child.start)
    child.join()
    assert not report.complete


@pytest.mark.parametrize("transform", [jax.jit, lambda function: function])
def test_a_nan_written_to_a_reference_is_found(transform):
    passed, captured = jax.new_ref(jnp.array([-1.0, 2])), jax.new_ref(jnp.zeros((2, 2)))

    def update(box):
        captured[1, 1:] += 1
        box[...] = jnp.log(box[...])  # log

    report = arrayscope.inspect(transform(update), passed)
    assert (places(report), report.complete) == ([("invalid-operation", marked_line("log"))], True)
    assert captured[...].tolist() == [[0, 0], [0, 1]]


def test_a_comment_does_not_turn_off_zero_gradients():
    # stop_gradient
    report = arrayscope.inspect(jax.grad(lambda x: jnp.round(x) * 2), 1.5)
    assert [finding.kind for finding in report.findings] == ["zero-gradient"]


@pytest.mark.parametrize(
    "pick",
    sampled(
        [
            lambda table, i: table[i],
            lambda table, i: jax.nn.one_hot(i, 5),
            lambda table, i: table.at[i].add(1),
            lambda table, i: jax.lax.dynamic_slice(table, [i[1]], [1]),
        ],
        every=3,
    ),
)
@pytest.mark.parametrize("transform", [jax.jit, lambda function: function])
def test_one_bad_index_among_many_steps_is_found(pick, transform):
    table, call = jnp.arange(1.0, 6), transform(pick)
    with arrayscope.watch() as report:
        for step in range(300):
            call(table, np.array([1, 5 if step == 277 else 2])).tolist()
    assert places(report) == [("oob-index", pick.__code__.co_firstlineno)]


def test_one_bad_index_in_a_long_scan_is_found():
    def total(table, ids):
        return jax.lax.scan(lambda sum_, i: (sum_ + table[i], None), 0.0, ids)[0]

    ids = np.arange(3000) % 4
    ids[1777] = 4
    (finding,) = arrayscope.inspect(jax.jit(total), jnp.arange(4.0), ids).findings
    assert (finding.kind, finding.iteration) == ("oob-index", 1777)


def test_noise_drawn_again_to_log_a_loss_is_no_reuse_but_one_key_for_every_step_is():
    def loss(w, key):
        return jnp.mean((w + jax.random.normal(key, (8,))) ** 2)

    step, evaluate = jax.jit(lambda w, key: w - 0.1 * jax.grad(loss)(w, key)), jax.jit(loss)

    def train(seeds):
        w = jnp.float32(3)
        for seed in seeds:
            w = step(w, jax.random.key(seed))
            evaluate(w, jax.random.key(seed)).item()

    assert arrayscope.inspect(train, [0, 1, 2]).clean
    assert [found.kind for found in arrayscope.inspect(train, [0, 0, 0]).findings] == ["key-reuse"]
