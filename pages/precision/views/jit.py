"""The last digits, eagerly and under jit."""

from explorers.common import numerals
from explorers.precision import jit_digits, programs
from explorers.precision.jit_digits import FORMAT, FORMULAS
from pages.common import layout, widgets
from pages.common.components.chart import chart
from pages.common.outcomes import tone
from pages.precision.controls import FORMULA, VALUE
from pages.precision.figures import plots
from pages.precision.views import parts

_DIGITS = 9
"""Enough to tell any two float32 values apart."""


def draw() -> None:
    stage = layout.stage()
    with stage.controls:
        with layout.control_row():
            name = widgets.segments(FORMULA, "Formula, in float32")
            text = parts.number_input(VALUE, "The value of x", FORMULAS[name].example)
            parts.presets()
        asked = parts.read(text)
    observed = jit_digits.eager_and_jitted(name, asked)
    seen = parts.result_of(observed, stage)
    own, differing = seen.runs[0], sum(run.differs for run in seen.runs)
    eager, jitted = numerals.brief(own.eager, _DIGITS), numerals.brief(own.jitted, _DIGITS)
    detail = tally = f"The two differ at {differing} of the {len(seen.runs)} inputs plotted."
    if own.true is not None:
        true = numerals.brief(own.true, _DIGITS)
        detail = f"For the stored x, the exact answer is {true}. {tally}"
    with stage.headline:
        layout.headline(f"Eager: {eager} · jit: {jitted}", detail, tone=tone(seen.outcome))
    with stage.picture:
        alt = f"Errors of eager and jit. {tally}"
        chart(plots.errors_near(seen.runs), key="jit-errors", alt=alt)
    with stage.why:
        layout.why(jit_digits.why(seen))
    parts.warnings(observed.warnings)
    layout.code(programs.eager_and_jitted(FORMULAS[name].text, asked, FORMAT))
    layout.practice("stable_variance", "a variance without cancellation")
