"""Runs one case's program, and leaves its core, its log and gdb's stacks in the case's folder."""

import contextlib
import ctypes
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from packages import Unavailable, call

TOP = Path(__file__).resolve().parents[2]
SOURCES = TOP / "testdata/field"
PATIENCE = 120
GDB = ["gdb", "-q", "-nx", "-batch", "-iex", "set debuginfod enabled off",
       "-iex", "set auto-load off"]
PR_SET_PTRACER, ANY_PROCESS = 0x59616D61, ctypes.c_long(-1)


def prepare_process():
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, ANY_PROCESS, 0, 0, 0)  # Yama would keep gdb out.
    resource.setrlimit(resource.RLIMIT_STACK, (2 << 20, 2 << 20))  # Overflows leave small cores.


class Stage:
    """Commands are shell text, in which $ROOT, $SOURCES, $HERE and $WORK are set.

    $HERE is the case's folder, which keeps what the core needs. $WORK is removed afterwards.
    """

    def __init__(self, build, cache, folder, work):
        self.build, self.root, self.folder, self.work = build, build.root(cache), folder, work
        self.environment = build.environment(self.root) | {
            "ROOT": self.root, "SOURCES": SOURCES, "HERE": folder, "WORK": work, "HOME": work,
            "LC_ALL": "C.UTF-8", "TAKE_CORE": os.environ.get("TAKE_CORE", "")}
        self.user = {}
        self.processes = []

    def give_up_root(self):
        if os.geteuid() == 0:
            self.user = {"user": 65534, "group": 65534, "extra_groups": []}
            os.chown(self.work, 65534, 65534)

    def run(self, command):
        return call("sh", "-ec", command, env=self.environment, cwd=self.work, timeout=PATIENCE,
                    **self.user)

    def spawn(self, command, text="", wrapper=()):
        """Starts a command in the background, with the text as its input."""
        with open(self.folder / "log", "ab") as log, tempfile.TemporaryFile() as source:
            source.write(text.encode())
            source.seek(0)
            self.processes.append(subprocess.Popen(
                [*wrapper, "sh", "-c", f"exec env {command}"], env=self.environment, cwd=self.work,
                stdin=source, stdout=log, stderr=log, start_new_session=True,
                preexec_fn=prepare_process, **self.user))
        return self.processes[-1]

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline or self.processes[0].poll() is not None:
                if not condition():
                    raise RuntimeError(f"gave up waiting for {what}")
            time.sleep(0.02)

    def wait_for_log(self, pattern):
        log = self.folder / "log"
        self.wait_until(lambda: re.search(pattern, log.read_text(errors="replace")), pattern)

    @contextlib.contextmanager
    def crashing(self, command, text=""):
        """Runs a program that dies of what the block does to it."""
        # A copy, as an unprivileged server may be unable to read the checkout.
        take_core = shutil.copy(TOP / "scripts/take-core", self.work)
        process = self.spawn(command, text, [take_core, self.work / "core"])
        yield
        if process.wait(PATIENCE):
            # A server that changes its directory leaves the core there.
            cores = [*self.work.glob("*/core"), *self.work.glob("*/core.[0-9]*")]
            if not cores:
                raise RuntimeError("the program left no core")
            cores[0].rename(self.work / "core")

    def crash(self, command, text=""):
        with self.crashing(command, text):
            pass

    def send(self, text):
        """Writes to the server at $WORK/socket, and returns the open connection."""
        client = socket.socket(socket.AF_UNIX)
        self.wait_until(lambda: client.connect_ex(str(self.work / "socket")) == 0, "the socket")
        client.sendall(text.encode())
        return client

    def snapshot(self, process):
        """Takes a core once all threads sleep."""

        def states():
            with contextlib.suppress(OSError):
                return [re.findall(r"^(?:State|\w*voluntary_ctxt_switches):\s+(\w+)",
                                   status.read_text(), re.MULTILINE)
                        for status in Path(f"/proc/{process.pid}/task").glob("*/status")]

        def asleep():
            before = states()
            return before and all(state[0] == "S" for state in before) and before == states()

        self.wait_until(asleep, "all threads to sleep")
        call(*GDB, "--readnever", "-p", str(process.pid), "-ex", f"gcore {self.work}/core")

    def stop(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def crash(command):
    return lambda stage: stage.crash(command)


def crash_untraced(command):
    """gdb cannot stop at a seccomp kill, and would write out a sanitizer's terabytes."""

    def provoke(stage):
        tracer = stage.run(f"'{TOP}/scripts/take-core' probe sh -c"
                           " 'grep TracerPid /proc/$$/status; kill -ABRT $$'").split()[-1]
        if tracer != "0":
            raise Unavailable("the kernel does not write cores to the working directory")
        stage.crash(command)

    return provoke


def snapshot(command, ready="ready"):
    def provoke(stage):
        process = stage.spawn(command)
        stage.wait_for_log(ready)
        stage.snapshot(process)

    return provoke


def take(case, cache, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory(prefix="field-") as work:
        stage = Stage(case.build, cache, folder, Path(work))
        try:
            case.provoke(stage)
        finally:
            stage.stop()
        if (stage.work / "core").stat().st_size >= resource.getrlimit(resource.RLIMIT_FSIZE)[0]:
            raise RuntimeError("the core is too large")
        call("cp", "--sparse=always", stage.work / "core", folder)
    call(*GDB, "-c", "core", "-x", Path(__file__).with_name("gdb_stacks.py"), cwd=folder)
