from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorers.common.formats import FORMATS
from pages.precision.controls import PRESETS, VIEW
from pages.precision.figures.readout import marked
from tests.app_driver import checked, headline, open_page, text_of, tone, widget
from tests.explorers.oracle import run_program
from tests.tiers import sampled

EXTREMES = (
    *("0", "-0.0", "nan", "inf", "-inf", "1e400", "-1e-400", "10**400", "2**8190", "2**-8000"),
    *("1.7e308", "5e-324", "3.4028235e38", "1e-40", "-65520", "1/3", "True", "3**5000 / 7"),
)


def precision(**params):
    return open_page("precision", **params)


def printed_by_its_program(app):
    printed, raised = run_program(app.code[-1].value)
    assert raised is None
    return [str(word) for word in printed]


@pytest.mark.parametrize(
    ("params", "answer", "printed"),
    [
        ({"view": "order"}, "Cast first: 0 · Add first: 1", ["0.0", "1.0"]),
        ({"view": "overflow"}, "inf", ["Infinity"]),
        ({"view": "overflow", "value": "1e-40"}, "0", [str(Decimal(71362 / 2**149)), "0.0"]),
        ({"view": "late-x64"}, "16777216", ["float32", "16777216.0", "16777217.0"]),
        ({"view": "sum"}, "Running total: 256 · jnp.sum: 1000", ["256.0", "1000.0"]),
        ({"dtype": "float64"}, None, ["9007199254740992"]),
    ],
)
def test_each_view_opens_on_its_surprise_and_its_program_agrees(params, answer, printed):
    app = precision(**params)
    assert headline(app) == answer
    assert printed_by_its_program(app) == printed


def test_two_spellings_differ_as_their_program_does():
    app = precision(view="spellings")
    naive, careful = map(float, printed_by_its_program(app))
    assert (naive, careful > 0) == (0, True)
    assert headline(app).startswith("Worst error: 100% against ")
    assert "`jnp.expm1(x)` stays within a few roundings" in text_of(app)
    assert "GPU can differ" not in text_of(app)
    assert "GPU can differ" in text_of(precision(view="spellings", second="x / (1 - x / 2)"))
    assert "do not agree" in text_of(precision(view="spellings", second="sin(x) + 1"))
    assert "no finite value" in text_of(precision(view="spellings", second="log(-x)"))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"view": "spellings", "first": "__import__('os')"}, "One spelling: Cannot read"),
        ({"view": "spellings", "value": "-1"}, "of the same sign"),
        ({"view": "spellings", "other": "10**400"}, "of the same sign"),
        ({"view": "matmul", "value": "nan"}, "Type 0, or a real number"),
        ({"view": "own", "code": "print('hello')"}, "This code has not been run"),
    ],
)
def test_what_cannot_be_shown_gets_a_message(params, message):
    assert message in text_of(precision(**params))


def test_a_matmul_changes_a_number_only_on_the_modelled_machines():
    app = precision(view="matmul", value="4099")
    assert headline(app) == "CPU 4099 · GPU 4100 · TPU 4096"
    assert printed_by_its_program(app) == ["4099.0"]
    assert "not checked on a real TPU" in text_of(app)
    cured = precision(view="matmul", value="4099", precision="highest")
    assert headline(cured) == "CPU 4099 · GPU 4099 · TPU 4099"


def test_the_jit_view_shows_what_its_program_prints():
    app = precision(view="jit", formula="cancel")
    eager, jitted = (Fraction(number) for number in printed_by_its_program(app))
    assert headline(app) == f"Eager: {eager} · jit: {jitted}"
    assert eager == 0


def test_real_warnings_are_shown_every_time():
    for _ in range(2):
        assert "RuntimeWarning: overflow" in text_of(precision(view="overflow"))
        assert "will be truncated to dtype float32" in text_of(precision(view="late-x64"))


def test_float32_stalls_at_its_own_edge():
    app = precision(view="sum", dtype="float32", other="2**24 - 8", count="20")
    assert headline(app) == "Running total: 16777216 · jnp.sum: 16777228"
    assert "the gap between float32 values is 2" in text_of(app)


def test_all_formats_counts_those_that_are_exact():
    assert headline(precision(view="formats", value="257")) == "Exact in 3 of 7 formats"


@pytest.mark.parametrize(
    ("view", "kept"),
    [("number", {"value": "2**24 + 1"}), ("order", {"value": "16777217", "other": "-16777216"})],
)
def test_a_change_of_format_keeps_the_numbers(view, kept):
    app = precision(view=view)
    checked(widget(app, "selectbox", "precision-dtype").set_value("float64").run())
    assert {name: widget(app, "text_input", f"precision-{name}").value for name in kept} == kept
    assert {"view": view, **app.query_params} == {"view": view, "dtype": "float64", **kept}


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"view": "sum", "dtype": "float16", "value": "1e-8"}, "bad"),
        ({"view": "sum", "dtype": "float32"}, "good"),
        ({"view": "order", "dtype": "float16", "value": "70000", "other": "1"}, "bad"),
        ({"view": "order", "value": "0.1", "other": "0"}, "surprise"),
        ({"view": "order", "value": "0.5", "other": "0.25"}, "good"),
        ({"view": "late-x64", "value": "2**53 + 1"}, "surprise"),
        ({"view": "late-x64", "value": "2⁻¹"}, "good"),
        ({"view": "jit", "value": "1e300"}, "bad"),
        ({"view": "jit", "formula": "cancel"}, "surprise"),
    ],
)
def test_green_is_only_for_what_is_exact(params, expected):
    assert tone(precision(**params)) == expected


def test_jumps_set_the_value():
    app = precision(dtype="float16")
    checked(widget(app, "slider", "precision-magnitude-float16").set_value(-3).run())
    assert app.query_params["value"] == "2**-3"
    checked(app.button(key="precision-jump-Largest").click().run())
    assert app.query_params["value"] == "65504"
    assert widget(app, "slider", "precision-magnitude-float16").value == 15


def test_each_view_keeps_what_was_typed_in_it():
    def switch(view):
        checked(app.segmented_control(key="precision-view").set_value(view).run())
        return widget(app, "text_input", "precision-value").value

    app = precision(value="0.3")
    assert [switch(view) for view in ("formats", "overflow", "number")] == ["0.3", "1e300", "0.3"]


def test_a_bad_number_is_explained_and_kept():
    app = precision(view="order")
    checked(widget(app, "text_input", "precision-other").set_value("2^24").run())
    assert "b: Write powers with **" in text_of(app)
    assert widget(app, "text_input", "precision-other").value == "2^24"


def test_an_integer_too_large_for_jax_shows_the_real_error():
    app = precision(view="sum", value="10**400")
    assert headline(app) == "OverflowError"
    assert "int too large to convert to float" in text_of(app)


@pytest.mark.parametrize("view", sampled([view for view in VIEW.options if view != "own"], every=2))
def test_every_preset_loads_its_own_state(view):
    app = precision(view=view)
    for preset in PRESETS[view][::-1]:
        checked(app.pills(key="precision-presets").set_value(preset.label).run())
        assert {"view": view, **app.query_params} == preset.params
        assert not app.toast


@pytest.mark.parametrize(
    "view", [v for v in VIEW.options if v not in ("spellings", "matmul", "own")]
)
@settings(max_examples=5)
@given(st.sampled_from(EXTREMES), st.sampled_from(EXTREMES), st.sampled_from(list(FORMATS)))
def test_extreme_values_get_an_answer(view, value, other, dtype):
    app = precision(view=view, value=value, other=other, dtype=dtype, count="20")
    assert widget(app, "text_input", "precision-value").value == value
    assert headline(app) or "significant bits" in text_of(app)


@pytest.mark.parametrize(
    ("text", "reference", "expected"),
    [
        ("16777216", "16777217", "1677721<mark>6</mark>"),
        ("0.10009765625", "0.1", "0.1000<mark>9765625</mark>"),
        ("100", "99", "<mark>100</mark>"),
        ("1.0005…e300", "1e300", "1.000<mark>5…</mark>e300"),
        ("inf", "1e300", "inf"),
        ("5", "5", "5"),
    ],
)
def test_wrong_digits_are_marked(text, reference, expected):
    assert marked(text, reference) == expected
