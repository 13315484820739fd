"""Every entry is run. The short tier takes a sample, and the long one the rest."""

import re
import traceback
from pathlib import Path

import jax
import pytest

from arrayscope.errors import claimants, evidence, from_traceback
from arrayscope.exercises.loading import load_catalog
from arrayscope.inspector.execution import PrintedOutput, execute, is_script
from arrayscope.inspector.report import KINDS, Report
from arrayscope.surprises import catalog
from arrayscope.surprises.catalog import TOPICS, surprises
from explorers.surprises import runs
from pages.common import shared_controls
from tests.arrayscope.inspector.inspecting import inspect

ENTRIES = list(surprises().values())


def tiered(entries, every):
    """Importing a library takes seconds, so those entries are all in the long tier."""
    return [
        pytest.param(it, id=it.id, marks=pytest.mark.long if n % every or it.libraries else ())
        for n, it in enumerate(entries)
    ]


def report_on(entry, source):
    """In this process, unless the program sets the number of devices."""
    if "num_cpu_devices" in source:
        return runs.report_on(entry, source)
    if entry.finding:
        return inspect(source)
    return Report.from_json(runs.run_unwatched({"source": source}, emit=None))


@pytest.mark.parametrize("entry", tiered(ENTRIES, every=12))
def test_the_program_shows_the_surprise_and_its_twin_does_not(entry, request):
    if "nnx" in entry.program:
        request.getfixturevalue("nnx")
    report, fixed = report_on(entry, entry.program), report_on(entry, entry.fixed)
    # Whether the compiler fuses those two operations depends on the processor.
    if entry.finding != "jit-eager-mismatch" or report.output.split() != ["0.0", "0.0"]:
        assert all(runs.signs(entry, report)), report
    assert runs.is_cured(entry, fixed), fixed
    assert fixed.findings == ()
    if error := runs.error_in(report):
        assert (error.message.partition("\n")[0], error.fix) == (entry.why, entry.cure)


@pytest.mark.parametrize(
    "entry", tiered([it for it in ENTRIES if it.error and it.topic != "devices"], every=3)
)
def test_an_entry_alone_claims_its_error_and_a_paste_gets_it_or_a_more_general_one(entry, request):
    if "nnx" in entry.program:
        request.getfixturevalue("nnx")
    error = execute(entry.program, PrintedOutput())
    assert [it.id for it in claimants(evidence.gather(error, is_script))] == [entry.id]

    frames = traceback.extract_tb(error.__traceback__)
    printed = ["Traceback (most recent call last):\n", *traceback.format_list(frames[-40:])]
    pasted = from_traceback("".join([*printed, *traceback.format_exception_only(error)]))
    general = [entry.id]
    while surprises()[general[-1]].error.refines:
        general.append(surprises()[general[-1]].error.refines)
    # A paste has no values, and a whole line in place of the expression that raised.
    allowed = [[], *([it] for it in general)] if entry.error.code or entry.error.evidence else []
    assert [it.id for it in claimants(pasted)] in [[entry.id], *allowed]


def test_every_file_is_an_entry_that_a_run_can_refute():
    files = list(Path(catalog.__file__).with_name("entries").rglob("*.*"))
    assert len(files) == len(ENTRIES) >= 120
    assert {entry.topic for entry in ENTRIES} == set(TOPICS)
    assert len({entry.title for entry in ENTRIES}) == len(ENTRIES)
    for entry in ENTRIES:
        assert entry.error or entry.prints or entry.finding, entry.id
        assert entry.program != entry.fixed, entry.id
        assert len(entry.said) >= 2, entry.id


def test_every_link_names_a_state_that_its_page_accepts():
    for entry in ENTRIES:
        assert not entry.exercise or entry.exercise in load_catalog().exercises, entry.id
        assert not (entry.error and entry.error.refines) or entry.error.refines in surprises()
        if entry.link:
            # Without parameters, a link would reopen whatever the visitor last had there.
            assert entry.link.params, entry.id
            controls = {one.name: one for one in shared_controls.of_page(entry.link.page)}
            for name, text in entry.link.params.items():
                controls[name].validate(text)
            assert set(re.compile(entry.error.text if entry.error else "").groupindex) <= {
                *controls
            }


def test_each_class_in_jax_errors_has_an_entry():
    classes = {it for it in vars(jax.errors).values() if isinstance(it, type)}
    specific = {it.__name__ for it in classes if not classes & set(it.__subclasses__())}
    said = " ".join(saying for entry in ENTRIES if entry.error for saying in entry.said)
    assert {name for name in specific if name not in said} == set()


def test_findings_are_kinds_that_the_inspector_has():
    assert {entry.finding for entry in ENTRIES} <= {*KINDS, ""}


def test_a_misspelt_field_is_refused_with_its_file(tmp_path):
    (tmp_path / "odd.toml").write_text('titel = "A"')
    with pytest.raises(ValueError, match=r"odd\.toml: .*titel"):
        catalog._read(tmp_path / "odd.toml")
