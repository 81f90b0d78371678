"""What `run` plans, measures and stores, in one piece or several."""

import json
import os
import pty
import statistics
import subprocess

from support import PROGRAM, Case, available, needs_mpi

IRIS = ["run", "--algo", "kmeans", "--data", "iris"]
ONCE = [*IRIS, "--variant", "single", "--reps", "1"]


class Run(Case):
    def test_the_svms_guess_is_timed_unless_the_basis_is_given(self):
        svm = ["run", "--algo", "svm", "--data", "blobs:rows=4096,cols=16,classes=2", "--reps", "1"]
        for given, guesses in (([], True), (["--param", "basis=support"], False)):
            [case] = self.document(*svm, "--variant", "single", *given)["cases"]
            self.assertEqual((case["status"], case["params"]["basis"]), ("ok", "support"))
            self.assertEqual(case["timings"][0]["phase_seconds"].get("guess", 0) > 0, guesses)

    def test_lists_multiply_only_where_they_mean_something(self):
        tag = "it's $(a) <b>"
        lists = ["--variant", "openmp,single", "--threads", "1,2", "--rows", "50,100", "--param", "k=3,3e0"]
        run = self.document(*IRIS, *lists, "--reps", "3", "--tag", tag)
        stored = self.query("SELECT n_rows, variant, threads FROM measurements ORDER BY case_id")
        variants = [("single", 1), ("openmp", 1), ("openmp", 2)]
        self.assertEqual(stored, [(rows, *variant) for rows in (50, 100) for variant in variants])
        shared = "SELECT DISTINCT tag, status, samples, seconds_low, joules, speedup > 0 FROM measurements"
        self.assertEqual(self.query(shared), [(tag, "ok", 3, None, None, 1)])
        self.assertEqual(self.query("SELECT count(*) FROM measurements GROUP BY problem_id"), [(3,), (3,)])
        for case in run["cases"]:
            self.assertEqual(case["params"], {"k": 3, "iters": 20, "init": "ward", "starts": 1, "tol": 0})
            self.assertEqual(case["seconds"], statistics.median(t["seconds"] for t in case["timings"]))
            self.assertEqual(case["checked_rows"], case["n_rows"])
        self.assertEqual(
            [(r["run_id"], r["ok"]) for r in self.document("list", "runs")["runs"]], [(run["run_id"], 6)]
        )

    def test_sampling_goes_on_until_there_is_an_interval(self):
        (case,) = self.document(*IRIS, "--variant", "single", "--sampling-time", "60", "--db", "none")[
            "cases"
        ]
        self.assertGreaterEqual(case["samples"], 6)
        precise = (
            case["seconds"] * 0.97 <= case["seconds_low"] <= case["seconds_high"] <= case["seconds"] * 1.03
        )
        self.assertTrue(precise or case["samples"] == 1000)
        (case,) = self.document(*IRIS, "--variant", "single", "--sampling-time", "1e-9", "--db", "none")[
            "cases"
        ]
        self.assertEqual(case["samples"], 1)
        self.assertFalse((self.folder / "hetbench.db").exists())

    @needs_mpi
    def test_a_sample_is_the_slowest_rank(self):
        (case,) = self.document(*IRIS, "--variant", "mpi", "--ranks", "2", "--sampling-time", "0.2")["cases"]
        self.assertEqual([rank["rank"] for rank in case["per_rank"]], [0, 1])
        for timing in case["timings"]:
            self.assertEqual(timing["seconds"], max(timing["rank_seconds"]))

    def test_cpu_watts_gives_a_marked_estimate(self):
        self.hetbench(*ONCE, "--cpu-watts", "50")
        self.assertEqual(
            self.query("SELECT energy_source, cpu_joules > 0 FROM measurements"), [("cpu:estimate", 1)]
        )

    def test_no_energy_leaves_the_meters_out(self):
        self.hetbench(*ONCE, "--cpu-watts", "50", "--no-energy")
        self.assertEqual(self.query("SELECT status, joules FROM measurements"), [("ok", None)])

    def test_an_unavailable_variant_fails_only_if_asked_for(self):
        if available("cuda"):
            self.skipTest("there is a GPU")
        self.write("s.ini", "[a]\nalgo = kmeans\ndata = iris\nreps = 1\nvariant = single, cuda\n")
        table, _ = self.hetbench("run", "s.ini")
        self.assertEqual(self.statuses(), [("single", "ok"), ("cuda", "skipped")])
        self.assertIn(self.query("SELECT reason FROM measurements WHERE variant = 'cuda'")[0][0], table)
        self.refused("cuda is unavailable", "run", "s.ini", "--variant", "single,cuda", status=3)
        self.write("s.ini", "[a]\nalgo = kmeans\ndata = iris\nvariant = cuda\n")
        self.refused("nothing ran", "run", "s.ini", status=3)

    def test_out_ends_with_the_report(self):
        output, _ = self.hetbench(*ONCE, "--out", "report")
        self.assertIn("report/index.html", output.splitlines()[-1])
        self.assertIn("kmeans", (self.folder / "report/index.html").read_text())

    def test_the_bar_is_for_terminals(self):
        self.assertNotIn("\033", self.hetbench(*ONCE)[1])
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run(
            [PROGRAM, *ONCE], cwd=self.folder, stdout=subprocess.DEVNULL, stderr=terminal, check=True
        )
        self.assertIn(b"[....................] 1/1", os.read(screen, 65536))


class Resume(Case):
    def begin(self):
        self.write("rows.csv", "".join(f"{i},{i * i % 7}\n" for i in range(20)))
        self.command = ["run", "--algo=kmeans", "--data=rows.csv", "--variant=single,openmp", "--reps=2"]
        self.refused("--resume", *self.command, "--budget", "0", status=4)
        self.assertEqual(self.statuses(), [("single", "pending"), ("openmp", "pending")])

    def test_resume_needs_no_other_option_and_works_from_elsewhere(self):
        self.begin()
        self.hetbench("run", "--resume", "../hetbench.db", cwd=self.scratch)
        done = self.query("SELECT status, samples, seconds FROM measurements")
        self.assertEqual([row[:2] for row in done], [("ok", 2)] * 2)
        self.hetbench(*self.command, "--resume", "latest")
        self.assertEqual(self.query("SELECT status, samples, seconds FROM measurements"), done)

    def test_resume_refuses_any_change(self):
        self.begin()
        resume = ["run", "--resume", "latest"]
        self.refused("--reps", *resume, "--reps", "3")
        self.refused("tag:other", "run", "--resume", "tag:other")
        self.write("rows.csv", "".join(f"{i},{i}\n" for i in range(20)))
        self.refused("rows.csv has changed", *resume)
        self.query("UPDATE hosts SET hardware_id = 'other'")
        self.refused("other hardware", *resume)
        self.query("UPDATE runs SET build = json_set(build, '$.build_id', 'other')")
        self.refused("another build", *resume)
        self.assertEqual(self.statuses(), [("single", "pending"), ("openmp", "pending")])

    @needs_mpi
    def test_the_budget_stops_a_case_and_variants_must_agree_afterwards(self):
        hold = self.write("hold", "")
        launcher = self.launcher('while [ -e hold ]; do sleep 0.1; done; exec mpirun -n "$@"')
        options = ["--variant=single,mpi", "--ranks=1", "--reps=1", "--launcher", launcher]
        self.hetbench(*IRIS, *options, "--budget", "1", status=4)
        while self.statuses()[0] != ("single", "ok"):  # a busy machine needs several pieces
            self.hetbench("run", "--resume", "latest", "--budget", "5", status=4)
        self.assertEqual(self.statuses(), [("single", "ok"), ("mpi", "pending")])

        hold.unlink()
        signature = json.loads(self.query("SELECT signature FROM cases WHERE variant = 'single'")[0][0])
        self.query(f"UPDATE cases SET signature = json_set(signature, '$.value', {2 * signature['value']})")
        self.refused("differs from that of single", "run", "--resume", "latest", status=1)
        self.assertEqual(
            self.query("SELECT status, speedup FROM measurements WHERE variant = 'mpi'"), [("wrong", None)]
        )
