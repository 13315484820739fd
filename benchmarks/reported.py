"""What the pages report against independent timings, and what inspecting a script costs."""

from collections.abc import Iterator

from benchmarks import inspect_cost, timing_agreement
from benchmarks.figure import Figure


def measure_timings() -> Iterator[Figure]:
    agreements = timing_agreement.measure()
    for one in agreements:
        label = f"Page against timeit: {one.label}"
        spread = f"spread {one.low * 1000:.3g} to {one.high * 1000:.3g} ms"
        target = 1 + timing_agreement.TOLERANCE
        yield Figure(f"{label} ({spread})", one.median, one.independent, target, met=one.agrees)
    for what, count in (
        ("Page timings that agree with timeit", sum(one.agrees for one in agreements)),
        ("Timings where timeit agrees with itself", sum(o.script_is_steady for o in agreements)),
    ):
        yield Figure(what, count, len(agreements), 1, "", met=count == len(agreements))


def measure_inspection() -> Iterator[Figure]:
    yield Figure("Inspecting a 10-line script, against running it", *inspect_cost.measure(), 3)
