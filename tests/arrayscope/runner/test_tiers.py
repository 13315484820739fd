"""The best tier that works is chosen, and honest code works on each."""

import errno
import os
import socket
import sys
import threading

import pytest

from arrayscope import runner
from arrayscope.inspector import client
from arrayscope.inspector.examples import EXAMPLES
from arrayscope.runner import Confinement, Tier
from arrayscope.runner.confinement import lending, tiers
from arrayscope.runner.job import BARE_SCRIPT, SCRIPT, USER_TIMING
from arrayscope.runner.pool import Pool
from tests.arrayscope.exercises.answers import CATALOG, judge
from tests.arrayscope.runner.jobs import job

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")
# The rest of the suite runs on the best tier, and ABI 2 allows all that ABI 1 does.
on_the_tightest_tiers = pytest.mark.parametrize(
    "tier", ["landlock-abi-1", "seccomp"], indirect=True
)

LAZY_IMPORTS = """
import decimal, concurrent.futures, importlib.metadata, inspect, os, psutil, sqlite3, unicodedata
import jax, jax.numpy as jnp, jax.scipy.signal, numpy as np
from jax.experimental import checkify
print('unseen', file=open(os.devnull, 'w'))
def work(x):
    products = (x @ x).sum() + (x.astype('bfloat16') @ x.astype('bfloat16')).sum()
    convolved = jax.scipy.signal.convolve2d(x, x[:1, :1]).sum()
    return products + convolved + jnp.linalg.cholesky(x).sum() + jnp.fft.fft(x)[0, 0].real
threads = concurrent.futures.ThreadPoolExecutor()
result = [
    float(threads.submit(jax.jit(work), np.eye(300, dtype='float32')).result()),
    np.fft.fft([1, 1])[0].real,
    importlib.metadata.version('jax') == jax.__version__,
    'def checkify' in inspect.getsource(checkify.checkify),
    psutil.Process().memory_info().rss > 0,
    open(0, closefd=False).read(),
]
"""


def value_of(code, profile=SCRIPT):
    outcome = runner.run(job(code, profile))
    assert outcome.status is runner.Status.OK, outcome
    return outcome.value


@on_the_tightest_tiers
def test_libraries_can_be_imported_late_with_their_native_parts(tier):
    assert value_of(LAZY_IMPORTS, USER_TIMING) == [4 * 300 + 1, 2, True, True, True, ""]


@on_the_tightest_tiers
@pytest.mark.parametrize(
    "line",
    [
        "os.environ['XLA_FLAGS'] = '--xla_force_host_platform_device_count=3'",
        "jax.config.update('jax_num_cpu_devices', 3)",
    ],
)
def test_a_script_can_choose_its_devices(tier, line):
    code = f"import os, jax\n{line}\nresult = int(jax.numpy.ones(jax.device_count()).sum())"
    assert value_of(code, BARE_SCRIPT) == 3


@pytest.mark.long
@on_the_tightest_tiers
def test_the_hardest_exercise_of_each_topic_can_be_passed(tier):
    hardest = {exercise.topic: exercise for exercise in CATALOG.values()}
    verdicts = {each.id: judge(each.id, each.solution) for each in hardest.values()}
    assert {id: each.message for id, each in verdicts.items() if not each.passed} == {}


@pytest.mark.long
@on_the_tightest_tiers
def test_gallery_examples_show_their_findings(tier):
    """The two tiers share the gallery between them."""
    for name, example in list(EXAMPLES.items())[tier is Tier.SECCOMP :: 2]:
        kinds = {finding.kind for finding in client.inspect(example.source).findings}
        assert kinds == {example.kind} - {""}, name


@pytest.mark.parametrize(
    ("failing", "chosen"),
    [
        ([], Confinement(Tier.LANDLOCK, 3)),
        ([Tier.LANDLOCK], Confinement(Tier.SECCOMP, reason="it leaks")),
        ([Tier.LANDLOCK, Tier.SECCOMP], Confinement(Tier.NONE, reason="it leaks")),
    ],
)
def test_a_tier_that_fails_its_test_gives_way_to_the_next(monkeypatch, failing, chosen):
    monkeypatch.setattr(tiers, "best_offered", lambda: Confinement(Tier.LANDLOCK, 3))
    monkeypatch.setattr(Pool, "_fault_of", lambda _, it: "it leaks" if it.tier in failing else "")
    assert Pool().confinement() == chosen


def test_the_server_lends_only_libraries_whatever_it_is_asked(tmp_path):
    (tmp_path / "canary").write_text("canary")
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "link").symlink_to(tmp_path / "canary")
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    threading.Thread(target=lending.lend, args=(theirs, [tmp_path / "cache"]), daemon=True).start()

    def answer(request):
        ours.send(os.fsencode(request))
        (error,), descriptors, _, _ = socket.recv_fds(ours, 1, 1)
        for descriptor in descriptors:
            os.close(descriptor)
        return error, len(descriptors)

    with ours:
        for request in ("canary", "cache/link", "cache/../canary", "cache\0", "cache2", "."):
            assert answer(f"{tmp_path}/{request}") == (errno.EACCES, 0), request
        for request in ("/proc/self/maps", "arrayscope/__init__.py", b"/\xff", "/" + "a/" * 9000):
            assert answer(request) == (errno.EACCES, 0), request
        assert answer(tmp_path / "cache" / "absent") == (errno.ENOENT, 0)
        assert answer(os.__file__) == (0, 1)
