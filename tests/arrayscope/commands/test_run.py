import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from arrayscope.cli import main
from tests.tiers import sampled

ROOT = Path(__file__).parents[3]
PROJECTS = ROOT / "tests" / "data" / "projects"
NAN = "print(jax.numpy.log(-1.0))"


def start(folder, *words):
    return subprocess.Popen(
        [sys.executable, *words],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run(folder, *words):
    process = start(folder, "-m", "arrayscope", "run", *words)
    output, errors = process.communicate("typed\n")
    return process.returncode, output, errors


def test_a_late_nan_in_a_project_of_three_files(tmp_path):
    files = ["--json", str(tmp_path / "r.json"), "--html", str(tmp_path / "r.html")]
    status, output, errors = run(PROJECTS / "late-nan", *files, "train.py", "--steps", "50")
    assert (status, output.splitlines()[-1]) == (1, "49 nan")
    assert "\nmodel.py:23: invalid-operation" in errors
    report = json.loads((tmp_path / "r.json").read_text())
    (finding,) = report["findings"]
    assert (Path(finding["file"]).name, finding["line"], finding["step"]) == ("model.py", 23, 38)
    assert (report["complete"], report["backend"]) == (True, "cpu")
    assert "Correct digits" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize("program", [["tools/show.py"], ["-m", "tools.show"]])
def test_a_program_sees_what_it_sees_under_python(tmp_path, program):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools" / "show.py").write_text(
        "import atexit, os, sys\n"
        "print(__name__, __file__, sys.argv, sys.path[0], input(), 'jax' in sys.modules)\n"
        "print(sys.modules['__main__'].__file__, 'jnp' in globals())\n"
        "atexit.register(print, 'at exit')\n"
    )
    words = [*program, "--json", "--h", "check", "--", "-m", "a b"]
    plain, _ = start(tmp_path, *words).communicate("typed\n")
    assert run(tmp_path, *words)[:2] == (0, plain)


def test_a_program_configures_jax_runs_once_and_is_clean(tmp_path):
    (tmp_path / "devices.py").write_text(
        "import os\nos.environ['JAX_NUM_CPU_DEVICES'] = '3'\nimport jax\n"
        "os.chdir('..')\nprint(jax.device_count(), jax.numpy.ones(1).dtype)\n"
    )
    status, output, errors = run(tmp_path, "--x64", "--json", "report.json", "devices.py")
    assert (status, output) == (0, "3 float64\n")
    assert "Nothing found. Run on the CPU" in errors
    assert json.loads((tmp_path / "report.json").read_text())["complete"]


def test_an_exception_gets_pythons_traceback_and_an_explanation(tmp_path):
    (tmp_path / "helper.py").write_text("def clear(x):\n    x[0] = 0\n")
    (tmp_path / "main.py").write_text("import helper, jax\nhelper.clear(jax.numpy.ones(2))\n")
    status, _, errors = run(tmp_path, "main.py")
    assert status == 1
    assert errors.startswith(f'Traceback (most recent call last):\n  File "{tmp_path}/main.py"')
    assert "\nhelper.py:2: error: JAX arrays cannot be changed in place." in errors


def test_output_streams_and_an_interrupted_run_keeps_its_findings(tmp_path):
    # The script interrupts itself: Python drops a Ctrl+C that lands in a finalizer. It also sets
    # the handler, as a test run in a shell's background inherits an order to ignore the signal.
    (tmp_path / "long.py").write_text(
        "import signal, jax.numpy as jnp; signal.signal(signal.SIGINT, signal.default_int_handler)"
        "\nprint(jnp.log(-1.0), flush=True); input(); signal.raise_signal(signal.SIGINT)\n"
    )
    process = start(tmp_path, "-m", "arrayscope", "run", "long.py")
    assert process.stdout.readline() == "nan\n"
    _, errors = process.communicate("go on\n")
    assert process.returncode == 130
    assert "1 finding, and watching stopped at long.py:2" in errors


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name a script"),
        (["missing.py"], "cannot read missing.py"),
        (["-m", "no_such_module"], "no module named 'no_such_module'"),
        (["study.ipynb"], "is a notebook"),
    ],
)
def test_what_cannot_be_run_is_wrong_usage(words, cause, capsys):
    assert main(["run", *words]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "ending", sampled([signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], every=3)
)
def test_a_finding_is_told_at_once_and_outlives_a_signal(tmp_path, ending, request):
    # Under nohup the program would inherit that SIGHUP is ignored, and never end.
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, inherited))
    (tmp_path / "r.json").write_text('{"findings": [], "complete": true}')
    (tmp_path / "long.py").write_text(
        "import json; print(json.load(open('r.json'))['complete'], flush=True)\n"
        "import jax.numpy as jnp\njnp.log(-1.0).item()\ninput()\n"
    )
    words = ["--json", "r.json", "--html", "r.html", "long.py"]
    with start(tmp_path, "-m", "arrayscope", "run", *words) as process:
        assert process.stdout.readline() == "False\n"
        assert "long.py:3: invalid-operation" in process.stderr.readline()
        process.send_signal(ending)
        assert process.wait() == -ending
        assert (ending.name in process.stderr.read()) == (ending != signal.SIGKILL)
    report = json.loads((tmp_path / "r.json").read_text())
    found = [(one["kind"], one["severity"]) for one in report["findings"]]
    assert (found, report["complete"]) == ([("invalid-operation", "error")], False)
    assert "log(-1) gave nan" in (tmp_path / "r.html").read_text("utf-8")


def test_sigterm_ends_an_endless_compiled_loop(tmp_path):
    (tmp_path / "endless.py").write_text(
        "import jax\ndef body(x):\n"
        "    jax.lax.cond(x == 0, lambda: jax.debug.print('in'), lambda: None); return x * 0 + 1\n"
        "jax.lax.while_loop(lambda x: x < 5, body, 0).item()\n"
    )
    with start(tmp_path, "-u", "-m", "arrayscope", "run", "endless.py") as process:
        assert process.stdout.readline() == "in\n"
        process.terminate()
        assert process.wait() in (-signal.SIGTERM, 128 + signal.SIGTERM)
        assert "The program got SIGTERM" in process.stderr.read()


@pytest.mark.parametrize(
    ("options", "source", "status", "words"),
    sampled(
        [
            ([], "import jax, sys; sys.exit(3)", 3, "SystemExit: 3"),
            ([], f"import atexit, jax; atexit.register(lambda: {NAN})", 1, "invalid-operation"),
            ([], f"import atexit; atexit.register(lambda: {NAN}); import jax", 1, "Partly checked"),
            (
                [],
                f"import threading, jax; threading.Timer(0.3, lambda: {NAN}).start()",
                1,
                "log(-1)",
            ),
            (
                [],
                f"import os\nif os.fork(): os.wait()\nelse: import jax; {NAN}",
                1,
                "Partly checked",
            ),
            ([], "import os\nif os.fork(): os.wait()", 0, "Nothing found"),
            (["--ignore", "invalid-operation"], f"import jax; {NAN}", 0, "Nothing found"),
            (["--select", "nans"], "", 2, "'nans' is no kind"),
        ],
        every=3,
    ),
)
def test_the_exit_status_covers_all_of_the_program(tmp_path, options, source, status, words):
    (tmp_path / "main.py").write_text(source)
    outcome = run(tmp_path, *options, "main.py")
    assert (outcome[0], outcome[2].count(words) > 0) == (status, True), outcome[2]


def test_the_text_of_python_dash_c_has_line_numbers(tmp_path):
    source = (
        "import arrayscope, dataclasses, jax\n"
        "Box = dataclasses.make_dataclass('Box', ['x'])\n"
        "report = arrayscope.inspect(lambda: Box(jax.numpy.log(-1.0)))\n"
        "print(report.complete, report.findings[0].line)"
    )
    assert start(tmp_path, "-c", source).communicate()[0] == "True 3\n"
