"""Runs the real program, which $HETBENCH names, in a folder of each test's own."""

import contextlib
import ctypes
import functools
import gzip
import json
import os
import shlex
import signal
import sqlite3
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM = str(Path(os.environ["HETBENCH"]).resolve())
FAKE_MACHINE = str(Path(PROGRAM).parent / "tests/fake_machine")
RELEASED_H200 = Path(__file__).resolve().parent / "released/h200.json.gz"  # release 0.1.0's reproduction
PATIENCE = 120  # seconds after which a test gives up waiting

# A background shell ignores Ctrl-C, and the program would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Too much work for a worker to finish while a test looks on.
ENDLESS = ["--algo", "kmeans", "--data", "blobs:rows=40k,cols=64", "--param", "k=400", "--reps", "100000"]


def read_export(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def end_with_this_process():
    """A test that is killed runs no clean-up, and would leave an endless case running."""
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, ctypes.c_ulong(signal.SIGTERM))


@functools.cache
def available(variant):
    listed = subprocess.run([PROGRAM, "list", "variants", "--json"], capture_output=True, check=True)
    return next(v["available"] for v in json.loads(listed.stdout)["variants"] if v["name"] == variant)


def user_seconds(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11]) / os.sysconf(
        "SC_CLK_TCK"
    )


def needs_mpi(test):
    @functools.wraps(test)
    def wrapped(self):
        if not available("mpi"):
            self.skipTest("no MPI")
        test(self)

    return wrapped


class Case(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name).resolve()
        self.scratch = self.folder / "tmp"
        self.scratch.mkdir()
        self.program = [PROGRAM]
        # An empty sysfs keeps the machine's own energy meters, and their second a case, out of the tests.
        self.environment = {**os.environ, "TMPDIR": str(self.scratch), "HETBENCH_SYSFS": str(self.scratch)}
        # Tests run side by side, and must not be marked as disturbing one another.
        self.environment["HETBENCH_PROC"] = str(self.scratch)

    def start(self, *arguments, cwd=None):
        process = subprocess.Popen(
            [*self.program, *map(str, arguments)],
            cwd=cwd or self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            preexec_fn=end_with_this_process,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status):
        """Waits for the program, which must leave nothing behind, and returns its two streams."""
        output, errors = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, status, errors)
        self.assertEqual(self.processes(), {})
        self.assertEqual(list(self.scratch.glob("hetbench-*")), [])
        return output, errors

    def hetbench(self, *arguments, status=0, cwd=None):
        return self.finish(self.start(*arguments, cwd=cwd), status)

    def document(self, *arguments, status=0, cwd=None):
        document = json.loads(self.hetbench(*arguments, "--json", status=status, cwd=cwd)[0])
        self.assertEqual(document["format_version"], 1)
        return document

    def refused(self, words, *arguments, status=2):
        self.assertIn(words, self.hetbench(*arguments, status=status)[1])

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.folder / "hetbench.db")) as database, database:
            return database.execute(sql).fetchall()

    def statuses(self):
        return self.query("SELECT variant, status FROM measurements ORDER BY case_id")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def write_json(self, name, document):
        return self.write(name, json.dumps(document))

    def launcher(self, script):
        """A launcher whose shell script gets the number of ranks, then the worker's command."""
        return f"sh {shlex.quote(str(self.write('launch.sh', script)))} {{ranks}}"

    def processes(self):
        """The command lines of this test's workers and launchers, which all name its scratch folder."""
        found = {}
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                words = path.read_bytes().decode(errors="replace").split("\0")
                if any(word.startswith(f"{self.scratch}/") for word in words):
                    found[int(path.parent.name)] = words
        return found

    def busy_workers(self, count=1):
        """Waits until that many workers are well past their start, and returns their ids."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                workers = [pid for pid, words in self.processes().items() if words[1] == "worker"]
                busy = [pid for pid in workers if user_seconds(pid) > 0.3]
                if len(busy) == count:
                    return busy
            time.sleep(0.02)
        self.fail("no worker started")

    def kill_watchdog(self):
        """This test's own, which works in its folder."""
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_watchdog = (process / "comm").read_bytes() == b"hetbench-watch\n"
                if is_watchdog and (process / "cwd").readlink() == self.folder:
                    os.kill(int(process.name), signal.SIGKILL)

    def assert_workers_end(self):
        deadline = time.monotonic() + PATIENCE
        while self.processes() and time.monotonic() < deadline:
            time.sleep(0.02)
        self.assertEqual(self.processes(), {})

    def kill_with_watchdog(self, driver):
        self.kill_watchdog()
        driver.kill()
        driver.communicate(timeout=PATIENCE)
        self.assert_workers_end()
