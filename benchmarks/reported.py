"""What the pages report against independent timings, and what inspecting a script costs."""

from collections.abc import Iterator

from benchmarks import inspect_cost, timing_agreement
from benchmarks.figure import Figure


def measure_timings() -> Iterator[Figure]:
    for one in timing_agreement.measure():
        label = f"Page against timeit: {one.label}"
        spread = f"spread {one.low * 1000:.3g} to {one.high * 1000:.3g} ms"
        target = 1 + timing_agreement.TOLERANCE
        yield Figure(f"{label} ({spread})", one.median, one.independent, target, met=one.agrees)


def measure_inspection() -> Iterator[Figure]:
    yield Figure("Inspecting a 10-line script, against running it", *inspect_cost.measure(), 3)
