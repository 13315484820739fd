"""The program after each pass of the compiler that changed it, read from the compiler's dumps."""

import difflib
import itertools
import re
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import jax

from arrayscope import hlo
from arrayscope.costs.compiling import afresh
from arrayscope.costs.donation import QUICK
from arrayscope.costs.facts import Pass, Passes

FIRST = "as JAX wrote it"
_DUMP = re.compile(r"module_\d+\..*\.(\d{4,})\.([^.]+)\.after_([^.]+)(?:\.before_.*)?\.txt")
_CLUTTER = re.compile(r"(?<=\])\{[\d,]*\}(?=[ ,)])|, backend_config=\{.*")
"""Layouts and settings, which would make every line of a diff too long to read."""
_DIFF_LINES, _DIFF_COLUMNS = 80, 200
_SWEEP_SECONDS = 0.02
_CANNOT_WRITE = "The compiler shows its passes only by writing files, and none can be written here."
_NO_DUMPS = "The compiler wrote nothing about its passes, as when it runs on another machine."


def passes(lowered: jax.stages.Lowered) -> Passes:
    """Compiles the program once more, with dumps into a temporary folder."""
    try:
        temporary = tempfile.TemporaryDirectory(prefix="arrayscope-passes-")
    except OSError:
        return Passes((), _CANNOT_WRITE)
    with temporary as folder:
        with _only_text_in(Path(folder)):
            afresh(lowered, {**QUICK, "xla_dump_to": folder, "xla_dump_hlo_pass_re": ".*"})
        matches = filter(None, (_DUMP.fullmatch(path.name) for path in Path(folder).iterdir()))
        dumps = sorted(matches, key=lambda match: int(match[1]))
        steps = tuple(_changes((_name(d), Path(folder, d[0]).read_text("utf-8")) for d in dumps))
    return Passes(steps, "" if steps else _NO_DUMPS)


def _name(dump: re.Match[str]) -> str:
    """The pass's name. A change between two pipelines has none, and is named after the next one."""
    return f"before {dump[2]}" if dump[3] == "pipeline-start" else dump[3]


@contextmanager
def _only_text_in(folder: Path) -> Iterator[None]:
    """Deletes the dumps of machine code as they appear, since they would fill a worker's folder."""
    done = threading.Event()

    def sweep() -> None:
        while not done.wait(_SWEEP_SECONDS):
            for path in folder.iterdir():
                if path.suffix != ".txt":
                    with suppress(OSError):  # Windows cannot delete a file that is still open.
                        path.unlink()

    sweeper = threading.Thread(target=sweep, daemon=True)
    sweeper.start()
    try:
        yield
    finally:
        done.set()
        sweeper.join()


def _changes(dumps: Iterable[tuple[str, str]]) -> Iterator[Pass]:
    known: dict[str, hlo.Instruction] = {}
    before: list[str] = []
    shared_before = kernels_before = 0
    for name, dump in dumps:
        text = hlo.without_metadata(dump[dump.find("\n") :])
        # The entry comes last in a dump, but a diff should start there.
        called, entry, main = text.partition("\nENTRY ")
        lines = [x for x in f"{entry}{main}\n{called}".split("\n") if "%" in x or x == "}"]
        if lines == before:
            continue
        module = hlo.parse("\n".join(lines), known)
        shared, kernels = _sharing_a_kernel(module), len(hlo.schedule(module).kernels)
        yield Pass(
            name=name if before else FIRST,
            kernels=kernels,
            fused=max(shared - shared_before, 0) if kernels < kernels_before else 0,
            change=_diff(before, lines),
        )
        before, shared_before, kernels_before = lines, shared, kernels


def _sharing_a_kernel(module: hlo.Module) -> int:
    fusions = (i for i in module.instructions.values() if i.opcode == "fusion")
    bodies = (module.computations[fusion.called[0]].instructions for fusion in fusions)
    return sum(
        max(sum(i.opcode not in ("parameter", "constant", "bitcast") for i in body) - 1, 0)
        for body in bodies
    )


def _diff(before: list[str], after: list[str]) -> str:
    """The start of a diff of two programs, without layouts unless only those changed."""
    old, new = ([_CLUTTER.sub("", line) for line in lines] for lines in (before, after))
    if old == new:
        old, new = before, after
    # Comparing takes quadratic time, and only the start of the result is shown.
    same = next((n for n, pair in enumerate(zip(old, new, strict=False)) if len(set(pair)) > 1), 0)
    window = slice(max(same - 1, 0), same + 5 * _DIFF_LINES)
    diff = difflib.unified_diff(old[window], new[window], lineterm="", n=1)
    lines = [" ⋯" if line[0] == "@" else line for line in itertools.islice(diff, 3, None)]
    is_cut = len(lines) > _DIFF_LINES or old[window.stop :] != new[window.stop :]
    shown = [line[:_DIFF_COLUMNS] for line in lines[:_DIFF_LINES]]
    return "\n".join(shown + [" ⋯ and more"] * is_cut)
