import csv
import itertools
from collections import Counter
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arrayscope.cli import main
from arrayscope.observe import observe
from arrayscope.promotion import lattice, pytorch
from arrayscope.promotion.lattice import ERROR
from arrayscope.promotion.operators import OPERATORS
from arrayscope.promotion.table import NOT_MODELLED, promotion_table
from tests.tiers import sampled

DATA = Path(__file__).parents[2] / "data"
TYPES = (*lattice.STANDARD, *lattice.WEAK)
SCALARS = {"int*": 3, "float*": 3.5, "complex*": 3j}
RECORDED = list(csv.DictReader((DATA / "promotion-pytorch.csv").read_text().splitlines()))


def node(value):
    return lattice.node_of(str(value.dtype), value.weak_type)


def test_the_table_command_prints_the_published_table(capsys):
    assert main(["table", "--x64"]) == 0
    assert capsys.readouterr().out == (DATA / "promotion-jax-x64.csv").read_text()


@pytest.mark.parametrize(
    ("x64", "strict"), sampled(list(itertools.product([False, True], repeat=2)), every=2)
)
def test_the_table_and_the_lattice_agree_with_real_addition(x64, strict):
    def abstract(name):
        dtype = jax.dtypes.canonicalize_dtype(type(SCALARS[name]) if name in SCALARS else name)
        return jax.ShapeDtypeStruct((), dtype, weak_type=name in SCALARS)

    def check(left, right, result):
        a, b = abstract(left), abstract(right)
        try:
            real = node(jax.eval_shape(jnp.add, a, b))
        except ValueError:
            real = ERROR
        meeting = lattice.join(node(a), node(b))
        refused = meeting is None or (strict and real == ERROR)
        assert result == real == (ERROR if refused else node(abstract(meeting))), (left, right)

    table = promotion_table(x64, strict, with_narrow=True)
    assert len(table.cells) == 22 * 22
    assert (table.cells["int32", "float32"].results["jax"] == ERROR) == strict
    assert table.cells["float32", "float*"].results["jax"] == "float32"
    with jax.enable_x64(x64), jax.numpy_dtype_promotion("strict" if strict else "standard"):
        for (left, right), cell in table.cells.items():
            check(left, right, cell.results["jax"])


@pytest.mark.parametrize("op", sampled(OPERATORS, every=3))
@settings(max_examples=20)
@given(st.sampled_from(TYPES), st.sampled_from(TYPES))
def test_the_table_of_each_operator_agrees_with_that_operator(op, left, right):
    def operate():
        a, b = (SCALARS.get(name) or jnp.asarray(np.ones(2, name)) for name in (left, right))
        return OPERATORS[op].call(jnp, a, b)

    real = observe(lambda: node(jax.eval_shape(operate))).value or ERROR
    assert promotion_table(False, False, op=op).cells[left, right].results["jax"] == real


def test_the_table_follows_the_operator_and_marks_where_others_differ():
    assert promotion_table(False, False, op="div").cells["int8", "int8"].results == {
        "jax": "float32",
        "numpy": "float64",
        "pytorch": "float32",
    }
    cells = promotion_table(x64=True, strict=False).cells
    assert cells["int32", "float32"].differs("numpy")
    assert not cells["int32", "float32"].differs("pytorch")
    assert cells["int8", "float*"].differs("pytorch")
    assert not cells["int8", "int16"].differs("numpy")


def recorded_operand(text):
    if ":" in text:
        python_type = text.partition(":")[2].rstrip("0123456789")
        return pytorch.Operand(pytorch.DEFAULTS[python_type], pytorch.Rank.SCALAR)
    rank = pytorch.Rank.TENSOR if text.endswith("[]") else pytorch.Rank.ZERO_DIMENSIONAL
    return pytorch.Operand(text.removesuffix("[]"), rank)


def test_the_pytorch_model_matches_every_recorded_result_that_it_models():
    modelled = Counter()
    for row in RECORDED:
        left, right = recorded_operand(row["left"]), recorded_operand(row["right"])
        for name, op in OPERATORS.items():
            result = pytorch.result_dtype(op, left, right)
            assert result in (row[name], None), (name, row)
            modelled[result is not None] += 1
    assert modelled.total() == 1700 * 14
    assert modelled[False] < modelled.total() / 100


def test_the_exported_pytorch_table_is_the_recorded_one():
    def recorded_name(name):
        return f"python:{name[:-1]}" if name in lattice.WEAK else f"{name}[]"

    recorded = {(row["left"], row["right"]): row["add"] for row in RECORDED}
    rows = list(csv.DictReader(promotion_table(False, False).as_csv("pytorch").splitlines()))
    assert [row[""] for row in rows] == list(TYPES)
    for row, right in itertools.product(rows, TYPES):
        pair = recorded_name(row[""]), recorded_name(right)
        assert row[right] == recorded.get(pair, NOT_MODELLED), pair
