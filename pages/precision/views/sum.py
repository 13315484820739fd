"""A running total that stalls."""

from explorers.common import narrate
from explorers.precision import programs, running_sum
from pages.common import layout, widgets
from pages.common.components.chart import chart
from pages.common.outcomes import tone
from pages.precision.controls import COUNT, OTHER, VALUE
from pages.precision.figures import plots
from pages.precision.views import parts


def draw() -> None:
    stage = layout.stage()
    with stage.controls:
        with layout.control_row():
            text = parts.number_input(VALUE, "Each term", "1")
            start_text = parts.number_input(OTHER, "Start from", "0")
            fmt = parts.format_select("bfloat16")
            count = int(widgets.segments(COUNT, "Number of terms"))
            parts.presets()
        asked, start = parts.read(text, "Each term"), parts.read(start_text, "Start from")
    seen = running_sum.running_sum(asked, count, fmt, start)
    result = parts.result_of(seen, stage)
    scanned, summed, true_sum = (
        narrate.show(value, fmt.name)
        for value in (result.scanned.got, result.summed.got, result.summed.ideal)
    )
    with stage.headline:
        layout.headline(
            f"Running total: {scanned} · jnp.sum: {summed}",
            f"The exact sum is {true_sum}.",
            tone=tone(result.outcome),
        )
    with stage.picture:
        alt = f"The running total of {count} terms ends at {scanned}, and jnp.sum at {summed}."
        chart(plots.running_total(result), key="running-total", alt=alt, height=280)
    with stage.why:
        layout.why(running_sum.why(result))
    parts.warnings(seen.warnings)
    layout.code(programs.running_sum(asked, count, fmt, start))
    layout.practice("running_total", "a running total that does not stall")
