"""The driver is killed at random moments, $KILLS times, and resumed each time."""

import contextlib
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time

from support import ENDLESS, PATIENCE, Case, available, needs_mpi

KILLS = int(os.environ.get("KILLS", "8"))
SUITE = "algo=kmeans\ndata=iris\nreps=3\nthreads=1\n[host]\nvariant=single,openmp\nparam=k=2,3,4,5\n"
WITH_RANKS = "[ranks]\nvariant=mpi\nranks=2\n[last]\nvariant=single\nparam=k=6,7\n"
FINISHED = """SELECT run_id, case_id, status, finished_at, count(t.seconds), sum(t.seconds)
    FROM cases LEFT JOIN timings t USING (run_id, case_id) WHERE status <> 'pending' GROUP BY 1, 2"""


class Kills(Case):
    def inspect(self):
        """Reads a copy, so that a half-done transaction is left for hetbench itself to meet."""
        copy = self.folder / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        for path in self.folder.glob("hetbench.db*"):
            shutil.copy(path, copy)
        with contextlib.closing(sqlite3.connect(copy / "hetbench.db")) as database:
            self.assertEqual(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
            self.assertEqual(database.execute("PRAGMA foreign_key_check").fetchall(), [])
            pending = database.execute("SELECT 1 FROM cases WHERE status = 'pending'").fetchone()
            return set(database.execute(FINISHED)), bool(pending)

    def test_random_kills_lose_nothing_and_repeat_nothing(self):
        self.write("suite.ini", SUITE + (WITH_RANKS if KILLS > 20 and available("mpi") else ""))
        started = time.monotonic()
        cases = len(self.document("run", "suite.ini")["cases"])
        duration = time.monotonic() - started
        finished, pending = self.inspect()
        kills = torn = 0
        while kills < KILLS:
            driver = self.start("run", "--resume=latest" if pending else "suite.ini")
            with contextlib.suppress(subprocess.TimeoutExpired):
                driver.wait(duration * random.random() ** 2)  # the host's cases are the short part
            if kills % 4 == 3:
                self.kill_watchdog()
            driver.kill()
            errors = driver.communicate(timeout=PATIENCE)[1]
            self.assertIn(driver.returncode, (0, -signal.SIGKILL), errors)
            self.assert_workers_end()
            kills += driver.returncode != 0
            torn += (self.folder / "hetbench.db-journal").exists()
            before, (finished, pending) = finished, self.inspect()
            self.assertLessEqual(before, finished)
            announced = len(re.findall(r"^\[\d+/\d+\]", errors, re.MULTILINE))
            self.assertIn(len(finished - before), (announced, announced + 1), errors)
        last = self.start("run", "--resume=latest")
        errors = last.communicate(timeout=PATIENCE)[1]
        self.assertEqual(last.returncode, 0, errors)
        # A kill in the instant before a folder has its lease, or after, leaves it with nothing in it.
        self.assertEqual([path for path in self.scratch.glob("hetbench-*/*") if path.stat().st_size], [])
        bare = len(list(self.scratch.glob("hetbench-*")))
        whole, pending = self.inspect()
        self.assertLessEqual(finished, whole)
        self.assertEqual((pending, {(case[2], case[4]) for case in whole}), (False, {("ok", 3)}))
        self.assertEqual(len(whole), cases * len({case[0] for case in whole}))
        print(
            f"{kills} kills, {torn} of which left a journal and {bare} a bare folder, over {len(whole)} cases"
        )

    def test_the_next_run_removes_abandoned_scratch_and_no_other(self):
        driver = self.start("run", *ENDLESS, "--variant=single")
        self.busy_workers()
        self.kill_with_watchdog(driver)
        (abandoned,) = self.scratch.glob("hetbench-*")
        users = self.scratch / "hetbench-backup"
        users.mkdir()
        first = self.start("run", *ENDLESS, "--variant=single")
        self.busy_workers()
        self.assertFalse(abandoned.exists())
        second = self.start("run", "--algo=kmeans", "--data=iris", "--budget=0")
        second.communicate(timeout=PATIENCE)
        users.rmdir()
        self.assertEqual(len(list(self.scratch.glob("hetbench-*/*.rows"))), 1)
        first.terminate()
        self.finish(first, -signal.SIGTERM)

    @needs_mpi
    def test_ranks_and_a_stuck_launcher_end_without_the_watchdog(self):
        launcher = self.launcher('mpirun -n "$@"; while :; do sleep 1; done')
        driver = self.start("run", *ENDLESS, "--variant=mpi", "--ranks=2", "--launcher", launcher)
        self.busy_workers(2)
        self.kill_with_watchdog(driver)
