"""Keeps workers ready ahead of need, and knows whether this machine can confine them."""

import shutil
import socket
import sys
import tempfile
import threading
from collections import defaultdict, deque
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from arrayscope.runner.job import Job, Profile, Status
from arrayscope.runner.launch import Forker, LaunchError, Spawner
from arrayscope.runner.worker import LostError, Worker

# JAX keeps what it compiles, so a worker that is reused is replaced before it grows large.
_RESIDENT_BYTES = 256 * 1024**2
_CACHE_ENTRIES = 5000
_SELF_TEST = "arrayscope.runner.self_test"


@dataclass(frozen=True)
class Confinement:
    active: bool
    reason: str = ""
    """Why it is not active."""


class Pool:
    def __init__(self, fork: bool = sys.platform == "linux") -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="arrayscope-")).resolve()
        self._cache = self._folder / "cache"
        self._cache.mkdir()
        self._launcher = Forker(self._folder) if fork else Spawner()
        self._lock = threading.Lock()
        self._spares: defaultdict[Profile, deque[Future[Worker]]] = defaultdict(deque)
        self._closed = False
        self._confinement_lock = threading.Lock()
        self._confinement: Confinement | None = None

    def confinement(self) -> Confinement:
        """Tested once, in a real worker."""
        with self._confinement_lock:
            if self._confinement is None:
                self._confinement = self._test_confinement()
            return self._confinement

    def prepare(self, profile: Profile, module: str) -> None:
        with self._lock:
            if not self._spares[profile] and not self._closed:
                self._spares[profile].append(self._start(profile, module))

    def take(self, profile: Profile, module: str) -> Worker:
        with self._lock:
            spares = self._spares[profile]
            spare = spares.popleft() if spares else self._start(profile, module)
        worker = spare.result()
        if profile.trusted or module in worker.modules:
            return worker
        # A confined worker may be unable to read the module, so it must import it beforehand.
        worker.stop()
        return self._start(profile, module, *worker.modules).result()

    def give_back(self, worker: Worker) -> None:
        """Keeps the worker if it can be used again, and otherwise starts its successor."""
        if not worker.spent and worker.resident_bytes() < _RESIDENT_BYTES:
            self._trim_cache(worker.profile)
            kept: Future[Worker] = Future()
            kept.set_result(worker)
            with self._lock:
                if not self._closed:
                    return self._spares[worker.profile].appendleft(kept)
        worker.stop()
        with self._lock:
            if not self._spares[worker.profile] and not self._closed:
                self._spares[worker.profile].append(self._start(worker.profile, *worker.modules))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            spares = [spare for waiting in self._spares.values() for spare in waiting]
            self._spares.clear()
        self._launcher.close()
        for spare in spares:
            if spare.exception() is None:
                spare.result().stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self, profile: Profile, *modules: str) -> Future[Worker]:
        future: Future[Worker] = Future()

        def start() -> None:
            try:
                # A cleaner of temporary files may have removed it from under a long-lived server.
                self._folder.mkdir(mode=0o700, exist_ok=True)
                self._cache.mkdir(exist_ok=True)
                confine = not profile.trusted and self.confinement().active
                future.set_result(Worker(self._launcher, profile, modules, self._folder, confine))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=start, daemon=True).start()
        return future

    def _trim_cache(self, profile: Profile) -> None:
        if profile.cached and len(entries := list(self._cache.glob("*"))) > _CACHE_ENTRIES:
            for entry in entries:
                entry.unlink(missing_ok=True)

    def _test_confinement(self) -> Confinement:
        if sys.platform != "linux":
            return Confinement(False, "confinement needs Linux")
        canary = self._folder / "canary"
        canary.write_text("canary")
        profile = Profile("self-test")
        try:
            worker = Worker(self._launcher, profile, [_SELF_TEST], self._folder, confine=True)
        except LaunchError as error:
            if "confinement.py" not in str(error):
                raise  # Says nothing about confinement, so it is tested again next time.
            return Confinement(False, str(error).strip().splitlines()[-1].split(": ", 1)[-1])
        try:
            with socket.create_server(("127.0.0.1", 0)) as listener:
                targets = {"canary": str(canary), "port": listener.getsockname()[1]}
                job = Job(f"{_SELF_TEST}:attempt", targets, profile, time_limit=60)
                outcome = worker.run(job, [], threading.Event())
        finally:
            worker.stop()
        if outcome.status is not Status.OK:
            raise LostError(outcome.message)
        if outcome.value:
            return Confinement(False, f"a test job could still {', '.join(outcome.value)}")
        return Confinement(True)
