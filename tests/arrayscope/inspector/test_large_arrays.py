"""Arrays that are too large for the host get the same findings, and stay on the device."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import arrayscope
from arrayscope.engine import fetch, journal, windows
from arrayscope.inspector import budget
from tests.arrayscope.inspector.inspecting import marked_line, places
from tests.tiers import sampled

ROWS, WIDTH = budget.HOST_ELEMENTS // 64 + 3, 64


def rows_past_the_end(table):
    return table[jnp.array([3, len(table)])].sum()


def many_rows_past_the_end(table):
    return table[jnp.arange(len(table)) + 1].sum(1)


def masked_rows_past_the_end(table):
    ids = jnp.arange(len(table)) + 1
    return jnp.where((ids < len(table))[:, None], table[ids], 0).sum(1)


def one_negative_log(table):
    return jnp.log(table.at[7, 5].set(-1)).sum()


def masked_log(table):
    return jnp.where(table > 1.5, jnp.log(table - 1.5), 0).sum()


def overflow_in_a_product(table):
    return (table * 200).astype(jnp.float16) @ jnp.full(WIDTH, 100, jnp.float16)


def nan_gradient(table):
    return jax.grad(lambda x: jnp.sqrt(x.at[7, 5].set(0) ** 2).sum() + jnp.sqrt(x - x).sum())(table)


def variance_by_squares(table):
    return ((table + 3000) ** 2).mean(1) - (table + 3000).mean(1) ** 2


def wrapped_pixels(table):
    return (table * 100).astype(jnp.uint8) + jnp.uint8(200)


def label_past_the_classes(table):
    return (jax.nn.one_hot(jnp.full(len(table), WIDTH), WIDTH) * table).sum()


def label_past_the_logits(table):
    return optax.softmax_cross_entropy_with_integer_labels(table, jnp.full(len(table), WIDTH)).sum()


def one_key_twice(table):
    key = jax.random.key(0)
    return table * jax.random.normal(key, table.shape) + jax.random.uniform(key, table.shape)


def nan_in_a_loop(table):
    return jax.lax.scan(lambda x, i: (x * jnp.sqrt(1.5 - i // 9), x[0]), table, jnp.arange(24.0))


def one_row_set_twice(table):
    return table.at[jnp.array([3, 5, 3])].set(table[:3])


def many_rows_set_twice(table):
    return table.at[jnp.arange(len(table)) // 2].set(table * 2)


def many_complex_rows_set_twice(table):
    return (table * 1j).at[jnp.arange(len(table)) // 2].set(table * 2j)


def many_rows_incremented_twice(table):
    ids = jnp.arange(len(table)) // 2
    return table.at[ids].set(table[ids] + 1)


def many_rows_set_twice_alike(table):
    return table.at[jnp.arange(len(table)) // 2].set(jnp.zeros_like(table))


def same_columns_set_in_each_row(table):
    columns = jnp.tile(jnp.arange(2), (len(table), 1))
    return jax.vmap(lambda row, at: row.at[at].set(row[2:4]))(table, columns)


KINDS = {
    one_row_set_twice: ["duplicate-index"],
    many_rows_set_twice: ["duplicate-index"],
    many_rows_incremented_twice: ["duplicate-index"],
    many_rows_set_twice_alike: [],
    many_complex_rows_set_twice: ["duplicate-index"],
    same_columns_set_in_each_row: [],
    rows_past_the_end: ["oob-index"],
    many_rows_past_the_end: ["oob-index"],
    masked_rows_past_the_end: [],
    one_negative_log: ["invalid-operation"],
    masked_log: [],
    overflow_in_a_product: ["overflow"],
    nan_gradient: ["nan-gradient"],
    variance_by_squares: ["cancellation"],
    wrapped_pixels: ["int-wraparound"],
    label_past_the_classes: ["oob-index"],
    label_past_the_logits: ["oob-index"],
    one_key_twice: ["key-reuse"],
    nan_in_a_loop: ["invalid-operation"],
}


@pytest.fixture(scope="module")
def table():
    return jnp.asarray(np.random.default_rng(0).uniform(1, 2, (ROWS, WIDTH)), jnp.float32)


@pytest.mark.parametrize(
    "function", sampled(KINDS, every=3), ids=lambda function: function.__name__
)
def test_a_large_table_gets_the_findings_of_a_small_one(function, table):
    small = arrayscope.inspect(jax.jit(function), table[:16])
    before = fetch.bytes_fetched()
    large = arrayscope.inspect(jax.jit(function), table)
    assert large.complete, large
    assert [kind for kind, _ in places(large)] == KINDS[function]
    assert places(large) == places(small)
    assert fetch.bytes_fetched() - before < table.nbytes / 2


@pytest.mark.parametrize("function", [one_negative_log, masked_log, many_rows_past_the_end])
def test_the_same_holds_outside_jit(function, table):
    report = arrayscope.inspect(function, table)
    assert ([kind for kind, _ in places(report)], report.complete) == (KINDS[function], True)


@pytest.mark.parametrize(
    "function", [one_negative_log, masked_log, many_rows_past_the_end, one_key_twice]
)
def test_it_holds_for_arrays_that_are_too_large_for_a_wide_run(function, table, monkeypatch):
    monkeypatch.setattr(budget, "WIDE_ELEMENTS", table.size // 2)
    report = arrayscope.inspect(function, table)
    assert ([kind for kind, _ in places(report)], report.complete) == (KINDS[function], True)


def test_a_healthy_operation_that_is_too_large_for_a_wide_run_is_not_replayed(table, monkeypatch):
    monkeypatch.setattr(budget, "WIDE_ELEMENTS", table.size // 2)
    before = fetch.bytes_fetched()
    assert arrayscope.inspect(lambda x: jnp.exp(x) * 2, table).clean
    assert fetch.bytes_fetched() - before < 4 * windows.SAMPLE_ELEMENTS


def training(rows):
    def loss(weights, ids, counts):
        return (jnp.tanh(weights["table"][ids] * weights["gain"]).sum(1) / counts).mean()  # mean

    def update(weights, ids, counts):
        value, slopes = jax.value_and_grad(loss)(weights, ids, counts)
        return jax.tree.map(lambda w, slope: w - 0.01 * slope, weights, slopes), value

    weights = {"table": jnp.ones((rows, WIDTH)) / 10, "gain": jnp.ones(WIDTH)}
    return jax.jit(update, donate_argnums=0), weights, marked_line("mean")


@pytest.mark.parametrize("rows", sampled([ROWS, 4 * ROWS], every=2))
def test_a_healthy_step_brings_a_few_numbers_for_each_leaf_to_the_host(rows):
    step, weights, _ = training(rows)
    fetched = []
    with arrayscope.watch() as report:
        for number in range(140):
            before, old = fetch.bytes_fetched(), weights["table"]
            weights, _ = step(weights, np.array([number, 0]), np.ones(2, np.float32))
            fetched.append(fetch.bytes_fetched() - before)
    assert report.clean, report
    assert old.is_deleted()
    assert np.median(fetched[-30:]) <= 3 * 64
    assert max(fetched) < 2**19


@pytest.mark.parametrize("bad_step", [12, 18])
def test_a_late_fault_in_donated_state_has_its_line_and_step(bad_step):
    step, weights, line = training(ROWS)
    with arrayscope.watch() as report:
        for number in range(bad_step + 3):
            counts = np.array([number != bad_step, 1], np.float32)
            weights, _ = step(weights, np.array([1, 0]), counts)
    (finding,) = report.findings
    assert (finding.line, finding.step, report.complete) == (line, bad_step, True)
    # The numerator is that of this very step, so the donated weights were made again.
    _, plain, _ = training(ROWS)
    for _ in range(bad_step):
        plain, _ = step(plain, np.array([1, 0]), np.ones(2, np.float32))
    numerator = float(finding.way[0].value.partition(" / ")[0])
    assert numerator == pytest.approx(
        float(jnp.tanh(plain["table"][1] * plain["gain"]).sum()), 1e-4
    )


def test_huge_finite_numbers_are_no_inf(table):
    lowest = jnp.finfo(jnp.float32).min
    assert arrayscope.inspect(jax.jit(lambda x: jnp.where(x > 1.5, lowest, x)), table).clean


def test_a_fault_that_a_replay_does_not_repeat_says_so(table, monkeypatch):

    monkeypatch.setattr(journal.JournalEntry, "arguments", lambda entry: [table])
    (finding,) = arrayscope.inspect(jax.jit(lambda x: jnp.log(x).sum()), -table).findings
    assert "did not recur" in finding.message
