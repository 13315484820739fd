import math
from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from explorers.common.literals import LiteralError
from explorers.gradients import differences, explain, rewrites, slopes
from explorers.gradients.formula import source
from explorers.gradients.graph import graph_at
from explorers.gradients.operations import FUNCTIONS
from explorers.gradients.reading import read, read_x
from explorers.gradients.rewrites import Cure
from explorers.gradients.slopes import SlopeOutcome, curve_around, point_at
from explorers.gradients.true_slope import Terrain, true_slope
from tests.printing import printed
from tests.tiers import sampled

# The oracle for these is exact: Python runs them on fractions.
EXACTLY = {
    "where": lambda test, a, b: a if test else b,
    "maximum": max,
    "minimum": min,
    "relu": lambda x: max(x, 0),
    "floor": math.floor,
    "clip": lambda x, low, high: min(max(x, low), high),
}
PIECEWISE = st.recursive(
    st.sampled_from(["x", "x", "(x - 1)", "(2 * x)"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({} + {})", "({} - {})", "({} * {})", "maximum({}, {})", "minimum({}, 1)"),
                *("abs({})", "relu({})", "floor({})", "round({})", "clip({}, -1, 1)"),
                *("where(x > 0, {}, {})", "where(x == 1, {}, {})"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=3,
)
ANY_FORMULA = st.recursive(
    st.sampled_from(["x", "(x * 1e-30)", "(x - 0.1)", "(x > 0) * 1.0"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({} / {})", "({} * {})", "({}) ** 0.5", "({}) ** -2", "sqrt({})", "log({})"),
                *("exp({})", "where(x > 0, {}, {})", "norm([{}, 0])", "({}).astype(int) * 1.0"),
                "stop_gradient({}) * {}",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=3,
)
ANY_X = st.sampled_from(["0", "1", "-1", "0.1", "100", "1e-30", "1e6", "-1e6"]).map(read_x)


def same(a, b):
    return np.array_equal(np.float64(a), np.float64(b), equal_nan=True)


def at(text, x):
    formula = read(text)
    point = point_at(formula, read_x(str(x))).value
    return formula, point, graph_at(formula, point.x, point.gradient)


@settings(max_examples=90)
@given(PIECEWISE, st.sampled_from([-1e6, -1, -0.5, 0, 0.25, 0.5, 1, 1.5, 2]))
def test_the_outcome_is_what_exact_fractions_say(text, x):
    def f(at):
        return eval(text, {**EXACTLY, "x": at})

    h, here = Fraction(1, 10**40), Fraction(x)
    left, right = (round((f(here + step) - f(here)) / step, 12) for step in (-h, h))
    point = point_at(read(text), here).value
    if max(abs(left), abs(right)) > 10**20:
        expected = SlopeOutcome.JUMP
    elif left != right:
        expected = SlopeOutcome.KINK
    elif point.gradient != pytest.approx(float(left), rel=1e-4, abs=0):
        expected = SlopeOutcome.DIFFERS if point.gradient else SlopeOutcome.LOST
    else:
        expected = (
            SlopeOutcome.FLAT if f(here - h) == f(here) == f(here + h) else SlopeOutcome.AGREES
        )
    assert point.outcome is expected
    if expected is not SlopeOutcome.JUMP:
        assert (point.truth.left, point.truth.right) == pytest.approx((left, right))


def test_every_function_means_what_jax_computes():
    for operation in FUNCTIONS:
        first = "x * 2" if operation.name == "arccosh" else "x * 0.5"
        operands = [first, "0.25", "2"][: operation.operands or 3]
        text = f"{operation.spell(operands)} * x"
        point = point_at(read(text), Fraction(3, 4)).value
        if operation.name == "stop_gradient":
            assert point.outcome is SlopeOutcome.DIFFERS
        else:
            assert point.outcome in (SlopeOutcome.AGREES, SlopeOutcome.FLAT), text


@settings(max_examples=45)
@given(ANY_FORMULA, ANY_X)
def test_the_point_the_graph_and_the_repair_are_what_the_shown_code_prints(text, x):
    formula, point, graph = at(text, x)
    repair = rewrites.rewrite(formula, point, graph)
    shown = {"f": formula} | ({"repaired": repair.formula} if repair else {})
    (value, gradient), *repaired = printed(slopes.program(x, **shown))
    assert same(point.value, value)
    assert same(point.gradient, gradient)
    assert same(graph.output.value, value)
    assert sum(graph.shares) == pytest.approx(float(gradient), nan_ok=True, rel=1e-5, abs=1e-6)
    if math.isnan(gradient):
        assert point.outcome in (SlopeOutcome.INVALID, SlopeOutcome.UNDEFINED)
    if graph.culprit and graph.culprit.operand and math.isnan(gradient):
        assert not math.isnan(graph.culprit.node.gradient)
        assert math.isnan(graph.culprit.operand.gradient)
    if repair:
        assert same(repaired[0], (repair.point.value, repair.point.gradient))
        assert math.isfinite(repair.point.gradient)
        slope = math.nan if point.truth.slope is None else point.truth.slope
        is_slope = repair.point.gradient == pytest.approx(slope, rel=1e-4, abs=0)
        assert repair.repairs == is_slope == ("is the true slope" in explain.cure(repair, point))
        assert not math.isfinite(value) or repair.point.value == pytest.approx(
            float(value), rel=1e-4
        )
    assert explain.verdict(point)
    assert explain.why(formula, point, graph)


@pytest.mark.parametrize(
    ("text", "x", "outcome", "culprit", "cure", "mended"),
    [
        ("where(x > 0, sqrt(x), 0)", -1, "INVALID", "jnp.sqrt(x)", Cure.INNER_WHERE, 0),
        (
            "where(x <= 100, x, sqrt(x - 100))",
            7,
            "INVALID",
            "jnp.sqrt(x - 100)",
            Cure.INNER_WHERE,
            1,
        ),
        ("where(x == 0, 1, sin(x) / x)", 0, "INVALID", "jnp.sin(x) / x", Cure.INNER_WHERE, 0),
        ("norm([x, 0])", 0, "INVALID", "jnp.linalg.norm(jnp.array([x, 0]))", Cure.GUARDED_ROOT, 0),
        ("log(1 + exp(x))", 100, "INVALID", "jnp.exp(x)", Cure.STABLE_FUNCTION, 1),
        ("2 * round(x)", 1.3, "FLAT", "jnp.round(x)", Cure.STRAIGHT_THROUGH, 2),
        ("x.astype(int) * 1.0", 1.3, "FLAT", "x.astype(int)", Cure.STRAIGHT_THROUGH, 1),
        ("argmax([1, x]) * 1.0", 2, "FLAT", "jnp.argmax(jnp.array([1, x]))", None, None),
        ("round(x) ** 2", 0.3, "FLAT", "jnp.round(x)", None, None),
        ("cos(relu(x))", -1, "FLAT", "jax.nn.relu(x)", None, None),
        ("((x > 0) * 1.0) ** 2", -1, "FLAT", "x > 0", None, None),
        (
            "where(x > 0, floor(x), 0.0)",
            -1.5,
            "FLAT",
            "jnp.where(x > 0, jnp.floor(x), 0.0)",
            None,
            None,
        ),
        ("(x > 0) * sqrt(x)", -1, "INVALID", "jnp.sqrt(x)", Cure.INNER_WHERE, 0),
        ("arccos(clip(x, -1, 1))", 1.5, "INVALID", "jnp.clip(x, -1, 1)", Cure.GUARDED_STEP, 0),
        ("tanh(x)", 20, "LOST", "jnp.tanh(x)", None, None),
        ("log(x)", -1, "UNDEFINED", None, None, None),
    ],
)
def test_the_guilty_step_is_found_and_repaired(text, x, outcome, culprit, cure, mended):
    formula, point, graph = at(text, x)
    repair = rewrites.rewrite(formula, point, graph)
    assert point.outcome.name == outcome
    assert (graph.culprit and source(graph.culprit.node.formula)) == culprit
    assert (repair and repair.cure, repair and repair.point.gradient) == (cure, mended)


@pytest.mark.parametrize(
    ("text", "x", "repairs", "words"),
    [
        (
            "jnp.where(x == 0, 1, (jnp.exp(x)-1)/x)",
            0,
            False,
            "0, which is not the slope: that is 0.5",
        ),
        ("jnp.sqrt(x)**2", 0, False, "0, which is not the slope: that is 1"),
        ("jnp.cos(jnp.sqrt(x))", 0, False, "0, which is not the slope: that is −0.5"),
        ("norm([x, 0])", 0, False, "0, which is a choice and not the slope"),
        ("round(x)", 1.3, False, "1, which is not the slope: that is 0"),
        ("where(x == 0, 1, sin(x) / x)", 0, True, "0, which is the true slope"),
        ("log(1 + exp(x))", 100, True, "1, which is the true slope"),
    ],
)
def test_only_a_rewrite_that_gives_the_true_slope_is_a_repair(text, x, repairs, words):
    formula, point, graph = at(text, x)
    rewrite = rewrites.rewrite(formula, point, graph)
    assert rewrite.repairs == repairs
    assert words in explain.cure(rewrite, point)


@pytest.mark.parametrize(
    ("text", "x", "words"),
    [
        ("(x>0)*jnp.sqrt(x)", -1, "f is an ordinary number here"),
        ("exp(-1 / x**2)", 0, "JAX gives f = 0, but exactly at x, `-1 / x ** 2` has no"),
        ("tan(x)", "pi/2", "but exactly at x, `jnp.tan(x)` has no"),
        ("jnp.sin(x)", "pi/2", "The true slope is 0. The gradient is right for the float32"),
        ("sin(pi * x)", 0.5, "but the true slope is 0. This is the rounding of float32"),
        (
            "arccos(clip(x,-1,1))",
            1.5,
            "`jnp.arccos(jnp.clip(x, -1, 1))`, whose own slope here is −inf",
        ),
        ("sqrt(maximum(x, 0))", -1, "`jnp.sqrt(jnp.maximum(x, 0))`, whose own slope here is inf"),
        ("sqrt(x) - sqrt(x)", 0, "`jnp.sqrt(x)`, whose own slope here is inf"),
        ("where(x > 0, x * log(x), 0)", 0, "Going forward, `jnp.log(x)` gives −inf"),
        ("abs(x)", 0, "JAX gives the right-hand one"),
    ],
)
def test_the_sentences_agree_with_the_numbers_and_name_where_an_infinity_is_born(text, x, words):
    formula, point, graph = at(text, x)
    assert words in f"{explain.verdict(point)} {explain.why(formula, point, graph)}"


@pytest.mark.parametrize(
    "text",
    sampled(
        [
            *("jnp.power(x, 3)", "jnp.where(x > 0, x, jnp.nan)", "jnp.linalg.norm(x)", "x % 1"),
            *(
                "jnp.round(x, 1) * x",
                "jnp.round(x, decimals=1) * x",
                "x // 0.5 * x",
                "x ** (1 / 3)",
            ),
            *("jnp.clip(x, min=0)", "jnp.clip(x, None, 1)", "x.clip(0, jnp.inf)", "abs(-x)"),
            *("jax.nn.leaky_relu(-x, 0.2)", "jax.nn.gelu(x, approximate=False)", "jax.nn.swish(x)"),
            *("jax.lax.max(x, 0.0)", "jax.lax.round(2.5) * x", "jax.scipy.special.expit(x)"),
            *("jnp.sum(jnp.array([x, 1]) ** 2, axis=0)", "jax.nn.softmax(jnp.array([x, 0.0]))[0]"),
            *(
                "jnp.linalg.norm(jnp.array([x, -1]), ord=jnp.inf) * x",
                "jnp.stack([x, x * x]).mean()",
            ),
            *(
                "jnp.dot(jnp.array([x, 1]), jnp.array([2, x]))",
                "jnp.std(jnp.array([x, 2]), ddof=1)",
            ),
            *(
                "jnp.where(~(x > 1), jnp.sin(2 * jnp.pi * x), 0)",
                "jnp.float16(x).astype('float32')",
            ),
            *("jnp.where(jnp.isnan(jnp.log(-x)), x, 0)", "jnp.minimum(x, float('inf'))"),
            *("x * jnp.finfo(jnp.float32).eps", "jnp.array([x, 1]) @ jnp.array([x, x])"),
            *("jnp.sum(x * jnp.ones(3), 0)", "jnp.where(jnp.isclose(x, 0, atol=2), x * x, x)"),
        ],
        every=3,
    ),
)
def test_what_a_jax_user_types_gives_what_python_gives(text):
    x = 1.7
    formula, point, _ = at(text, x)
    expected = jax.value_and_grad(eval(f"lambda x: {text}", {"jax": jax, "jnp": jnp}))(
        jnp.float32(x)
    )
    assert (point.value, point.gradient) == pytest.approx(tuple(map(float, expected)), rel=1e-5)
    assert point.outcome in (SlopeOutcome.AGREES, SlopeOutcome.FLAT)
    assert read(source(formula)) == formula


@pytest.mark.parametrize(
    "text",
    [
        "lambda t: jnp.sin(t) * t",
        "def loss(w):  return jnp.sin(w) * w",
        "f(x) = sin(x) · x",
        "y = jnp.sin(x); y * x  # a wave",
        "import jax.numpy as xp; g = xp.sin; jnp.multiply(g(x), x)",
    ],
)
def test_a_formula_may_be_a_function_or_have_steps(text):
    assert source(read(text)) == "jnp.sin(x) * x"


def test_a_constant_keeps_the_dtype_that_it_is_given():
    formula, point, _ = at("jnp.bfloat16(0.1) * x", 1)
    assert source(formula) == "jnp.bfloat16(0.1) * x"
    assert point.gradient == float(jnp.bfloat16(0.1)) != 0.1


def test_where_is_blamed_only_for_the_side_that_it_passed_over():
    assert "did not choose" in explain.why(*at("where(x > 0, sqrt(x), 0)", -1))
    assert "did not choose" not in explain.why(*at("where(x >= 0, sqrt(x**2), 0)", 0))


@pytest.mark.parametrize(
    ("text", "x", "terrain"),
    [
        ("abs(3 * x - 0.3)", 0.1, Terrain.KINK),
        ("abs(x - 1/3)", "1/3", Terrain.KINK),
        ("floor(10 * x)", 0.3, Terrain.JUMP),
        ("1 / sin(x)", "pi", Terrain.UNDEFINED),
        ("sqrt(x)", 0, Terrain.VERTICAL),
        ("x ** 1.5", 0, Terrain.SMOOTH),
        ("1 / x", 0, Terrain.UNDEFINED),
        ("sin(x) ** 2 + cos(x) ** 2", 1, Terrain.LEVEL),
        ("where(x == 0, 0, x * sin(1 / x))", 0, Terrain.UNKNOWN),
        ("exp(exp(exp(exp(x))))", 9, Terrain.UNKNOWN),
        ("x ** x ** x ** x", 1e6, Terrain.UNKNOWN),
    ],
)
def test_the_true_slope_at_awkward_places(text, x, terrain):
    assert true_slope(read(text), read_x(str(x))).terrain is terrain


def test_other_spellings_of_a_kink_are_the_same_function_with_other_gradients():
    for text in ("2 * relu(x)", "abs(x)", "clip(x, 0, 1)", "max([x, 0, 0])"):
        formula = read(text)
        others = rewrites.spellings(formula, Fraction(0))
        assert {point.gradient for _, point in others} - {
            point_at(formula, Fraction(0)).value.gradient
        }
        for other, _ in others:
            assert [point_at(other, x).value.value for x in map(Fraction, (-2, 0, 0.5, 2))] == [
                point_at(formula, x).value.value for x in map(Fraction, (-2, 0, 0.5, 2))
            ]


@settings(max_examples=3)
@given(PIECEWISE, ANY_X, st.sampled_from(slopes.REACHES))
@example("x * sin(2 * x)", Fraction(9, 10), 0.3)
def test_dragging_shows_what_the_page_shows_once_x_is_there(text, x, reach):
    formula = read(text)
    curve = curve_around(formula, x, reach).value
    assert curve.xs[0] <= float(x) <= curve.xs[-1]
    for stop in curve.stops[1:-1:17]:
        alone = point_at(formula, stop.x).value
        assert (stop.value, stop.gradient, stop.outcome) == (
            alone.value,
            alone.gradient,
            alone.outcome,
        )
        assert curve_around(formula, stop.x, reach).value is curve


@pytest.mark.filterwarnings("ignore:overflow encountered")
@settings(max_examples=30)
@given(
    st.sampled_from([("x * x", 1.0), ("x * x", 1e6), ("x * x", 1e-30), ("x / x", 0.0)]),
    st.sampled_from(list(differences.METHODS)),
    st.sampled_from(differences.FORMATS),
    st.integers(0, len(differences.STEPS) - 1),
)
def test_a_finite_difference_is_what_its_code_prints_and_numpy_judges(case, method, dtype, step):
    formula, x = read(case[0]), case[1]
    result = differences.differences(formula, read_x(repr(x)), method, dtype).value
    sweep, outcome = result.sweeps[dtype], result.outcome(step)
    (shown,) = printed(differences.program(formula, read_x(repr(x)), method, dtype, step))
    assert same(shown, (sweep.estimates[step], result.gradient))
    with np.errstate(all="ignore"):
        here, h = np.array(x, dtype), np.array(differences.STEPS[step], dtype)
        absorbed = here + h == here
    errors = [abs(one - 2 * x) if math.isfinite(one) else math.inf for one in sweep.estimates]
    if case[0] == "x / x":
        expected = "NO_SLOPE"
    elif errors[step] == math.inf:
        expected = "INVALID"
    elif absorbed:
        expected = "ABSORBED"
    elif errors[step] <= 10 * min(errors):
        expected = "NEAR_BEST"
    else:
        expected = (
            "TOO_SMALL" if min(errors[:step], default=math.inf) == min(errors) else "TOO_LARGE"
        )
    assert outcome.name == expected
    assert all(explain.about_step(result, step))


def test_spellings_of_one_formula_read_alike():
    spellings = (
        "jnp.linalg.norm(jnp.array([x, -1]))",
        " norm([x, −1]) ",
        "np.linalg.norm((x, 0-1))",
    )
    assert {source(read(text)) for text in spellings} == {spellings[0]}
    assert source(read("(-2) ** x - (x - 1)")) == "(-2) ** x - (x - 1)"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x^2", "powers with **"),
        ("sqr(x)", "Did you mean sqrt"),
        ("y + 1", "only variable is x"),
        ("3", "must use x"),
        ("x if x > 0 else 0", "jnp.where"),
        ("0 < x < 1", "Join comparisons"),
        ("where(x)", "Write where like"),
        ("max(x, 0)", "jnp.maximum"),
        ("jnp.array([x, 1])", "needs one number"),
        ("round(x, x)", "plain number"),
        ("a = x + x; " + "a = a * a; " * 40, "limit is 24"),
        ("x + 9**9**9", "too large"),
        ("x + 1/0", "divides by zero"),
        ("x + 'a'", "Cannot read"),
        ("x +", "not Python"),
        ("open(x)", "Cannot"),
        ("int", "Cannot read"),
        ("x.T", "Cannot read"),
        ("+".join("x" * 30), "limit is 24"),
        ("-" * 500 + "x", "nested too deeply"),
        ("x" * 2001, "too long"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(text, words):
    with pytest.raises(LiteralError) as refusal:
        read(text)
    assert words in str(refusal.value)


@pytest.mark.parametrize("text", ["nan", "inf", "1e7", "1e-40", "1j", "2**8000"])
def test_an_x_past_the_limits_is_refused(text):
    with pytest.raises(LiteralError, match="x must be"):
        read_x(text)
