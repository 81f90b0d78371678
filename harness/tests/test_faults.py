"""A worker that crashes or hangs costs its own case, and nothing outlives the driver."""

import os
import signal
from pathlib import Path

from support import ENDLESS, PROGRAM, Case, needs_mpi

IRIS = ["--algo", "kmeans", "--data", "iris", "--reps", "1"]
MPI = ["--variant", "mpi", "--ranks", "2"]


class Faults(Case):
    def start_two_cases(self, first):
        """The first case is endless, with these further settings. The second is quick."""
        endless = "".join(
            f"{key[2:]} = {value}\n" for key, value in zip(ENDLESS[::2], ENDLESS[1::2], strict=True)
        )
        quick = "algo = kmeans\ndata = iris\nreps = 1\nvariant = openmp\n"
        self.write("two.ini", f"[endless]\n{endless}{first}\n[quick]\n{quick}")
        return self.start("run", "two.ini")

    def assert_lost(self, driver, status, words):
        _, errors = self.finish(driver, 3)
        lost, kept = self.query("SELECT status, reason, seconds FROM measurements ORDER BY case_id")
        self.assertEqual((lost[0], lost[2], kept[0]), (status, None, "ok"))
        self.assertIn(words, lost[1])
        self.assertIn(words, errors)

    def test_a_crash(self):
        driver = self.start_two_cases("variant = single")
        (worker,) = self.busy_workers()
        self.assertEqual(Path(f"/proc/{worker}/oom_score_adj").read_text(), "1000\n")
        os.kill(worker, signal.SIGKILL)
        self.assert_lost(driver, "failed", "signal 9")

    def test_a_time_out(self):
        self.assert_lost(self.start_two_cases("variant = single\ntimeout = 0.5"), "timeout", "0.5 s")

    def test_a_baseline_that_times_out_gives_a_lower_bound(self):
        slow = ["--data", "blobs:rows=100k,cols=128", "--param", "k=20k", "--param", "init=first"]
        (case,) = self.document("run", "--algo=kmeans", *slow, "--variant=textbook", "--timeout=2", status=3)[
            "cases"
        ]
        self.assertTrue(0 < case["seconds_at_least"] < 2.5, case)

    @needs_mpi
    def test_a_time_out_after_a_long_first_run_keeps_the_bound(self):
        launcher = self.launcher("""echo '{"kind": "ran", "seconds": 2.5}' >"$4/events"; sleep 60""")
        options = ["--algo=kmeans", "--data=iris", "--variant=mpi", "--timeout=3", "--launcher", launcher]
        (case,) = self.document("run", *options, status=3)["cases"]
        self.assertEqual(case["seconds_at_least"], 2.5)

    @needs_mpi
    def test_a_killed_rank_ends_the_others(self):
        driver = self.start_two_cases("variant = mpi\nranks = 2")
        os.kill(self.busy_workers(2)[1], signal.SIGKILL)
        self.assert_lost(driver, "failed", "signal 9")

    @needs_mpi
    def test_a_hung_rank_times_out(self):
        rank = self.write("rank.sh", '[ "$OMPI_COMM_WORLD_RANK" = 0 ] || kill -STOP $$; exec "$@"')
        launcher = f"mpirun -n {{ranks}} sh {rank}"
        driver = self.start_two_cases(f"variant = mpi\nranks = 2\ntimeout = 1\nlauncher = {launcher}")
        self.assert_lost(driver, "timeout", "1 s")

    @needs_mpi
    def test_ctrl_c_and_sigterm_leave_no_rank_and_no_file(self):
        for number in signal.SIGINT, signal.SIGTERM:
            driver = self.start("run", *ENDLESS, *MPI)
            maps = Path(f"/proc/{self.busy_workers(2)[0]}/maps").read_text()
            driver.send_signal(number)
            self.assertIn("--resume", self.finish(driver, -number)[1])
            shared = [word for word in maps.split() if word.startswith("/dev/shm/") and Path(word).exists()]
            self.assertEqual(shared + [path for path in self.scratch.rglob("*") if path.is_file()], [])

    def limit(self, *limits):
        self.program = ["prlimit", *limits, PROGRAM]

    def test_a_case_that_exhausts_host_memory(self):
        if self.document("doctor")["build"]["sanitizers"]:
            self.skipTest("the sanitizers need all the address space")
        self.limit(f"--as={16 << 30}")
        large = "algo=svm\ndata=blobs:rows=200k,cols=2,classes=2\nparam=rank=30k"
        self.write("two.ini", f"variant=single\nreps=1\n[a]\n{large}\n[b]\nalgo=kmeans\ndata=iris")
        self.assert_lost(self.start("run", "two.ini"), "failed", "out of host memory")
        self.refused("memory", "run", *IRIS[:2], "--data=blobs:rows=40M,cols=128")

    def test_a_file_size_limit_is_a_full_disk(self):
        self.hetbench("run", *IRIS, "--variant=single")
        self.limit("--fsize=200000")
        self.refused("File too large", "run", *IRIS[:2], "--data=digits", status=3)
        many = [
            "--variant=single",
            "--param=k=" + ",".join(map(str, range(1, 100))),
            "--param=iters=1,2,3,4,5",
        ]
        self.refused("hetbench.db", "run", *IRIS, *many, status=3)
        self.assertEqual(self.statuses(), [("single", "ok")])

    def test_options_that_no_case_uses_draw_a_note(self):
        options = ["--variant=single,openmp", "--threads=1", "--ranks=2", "--device-memory=1G"]
        errors = self.hetbench("run", *IRIS, *options)[1]
        notes = [line.split()[1] for line in errors.splitlines() if "no effect on single, openmp" in line]
        self.assertEqual(notes, ["--ranks", "--device-memory"])

    @needs_mpi
    def test_a_hang_that_ignores_signals(self):
        launcher = self.launcher("trap '' TERM; (while :; do sleep 1; done) & wait")
        driver = self.start_two_cases(f"variant = mpi\ntimeout = 0.3\nlauncher = {launcher}")
        self.assert_lost(driver, "timeout", "0.3 s")

    @needs_mpi
    def test_the_message_of_a_failing_rank_reaches_the_user(self):
        fit = [
            "fit",
            *IRIS,
            "--variant=mpi-cuda",
            "--ranks=2",
            "--device=sim",
            "--device-memory=1K",
            "--out=out",
        ]
        self.assertRegex(self.hetbench(*fit, status=3)[1], r"rank \d: .*streaming")

    @needs_mpi
    def test_a_launcher_must_start_the_ranks(self):
        launchers = {
            "asked for 2 ranks": "mpirun -n 1",
            "no result": "true",
            "cannot start absent-launcher": "absent-launcher",
            "status 7 and no result: no nodes": "sh -c 'echo no nodes; exit 7'",
        }
        for words, launcher in launchers.items():
            with self.subTest(launcher):
                self.refused(words, "run", *IRIS, *MPI, "--launcher", launcher, status=3)

    @needs_mpi
    def test_a_launcher_is_words_and_no_shell_reads_it(self):
        launcher = (
            self.launcher('printf "%s\\n" "$@" > words')
            + r""" -c{threads} $(id) 'a b' "c\"d" e\ f; `g` '' """
        )
        self.hetbench("run", *IRIS, *MPI, "--threads", "3", "--launcher", launcher, status=3)
        words = (self.folder / "words").read_text().splitlines()
        self.assertEqual(words[:8], ["2", "-c3", "$(id)", "a b", 'c"d', "e f;", "`g`", ""])

    @needs_mpi
    def test_ranks_keep_every_core_and_end_with_a_killed_driver(self):
        driver = self.start("run", *ENDLESS, *MPI, "--threads", "2")
        for rank in self.busy_workers(2):
            self.assertEqual(os.sched_getaffinity(rank), os.sched_getaffinity(0))
        driver.kill()
        self.finish(driver, -signal.SIGKILL)
        self.assertEqual(self.statuses(), [("mpi", "pending")])

    def test_ctrl_c_keeps_finished_cases(self):
        self.write(
            "two.ini",
            "algo=kmeans\ndata=iris\n[a]\nvariant=single\nreps=1\n[b]\nvariant=openmp\nreps=100k\ndata=digits",
        )
        driver = self.start("run", "two.ini")
        while "[1/2]" not in driver.stderr.readline():
            self.assertIsNone(driver.poll())
        self.busy_workers()
        driver.send_signal(signal.SIGINT)
        self.assertIn("--resume", self.finish(driver, -signal.SIGINT)[1])
        self.assertEqual(self.statuses(), [("single", "ok"), ("openmp", "pending")])
