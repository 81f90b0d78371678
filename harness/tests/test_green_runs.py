"""A speedup, a verdict or a summary stands only on evidence."""

import json
import os
import subprocess
import sys

import numpy as np
from support import Case
from test_contenders import plain, shell

PAPER = """\
[race]
algo = kmeans
data = {data}
param = k=3
param = init=first
{variants}
reps = 6
timeout = {timeout}

[claim faster]
says = One core is twice as fast
measure = speedup
threshold = 1e-9
subject = single
baseline = {baseline}
"""
KMEANS = ["--algo=kmeans", "--data=iris", "--param=k=3"]


class Papers(Case):
    def reproduce(self, **fields):
        paper = self.write("paper.ini", PAPER.format(**fields))
        return self.document("reproduce", paper, "--out=out", "--no-ceilings")


class Hangs(Papers):
    def test_a_baseline_that_hangs_bounds_nothing(self):
        for wait in "sleep 1000", "while :; do :; done":
            with self.subTest(wait):
                hung = shell(f"echo ready; read -r request; {wait}")
                variants = f"contender = hung={hung}\nvariant = single, hung"
                run = self.reproduce(data="iris", variants=variants, timeout=3, baseline="hung")
                self.assertEqual(
                    (run["cases"][1]["status"], run["cases"][1]["seconds_at_least"]), ("timeout", None)
                )
                self.assertEqual(run["claims"][0]["verdict"], "inconclusive")


class BusyLoops(Papers):
    def setUp(self):
        """hetbench shares one CPU with two loops, whatever else the machine does."""
        super().setUp()
        del self.environment["HETBENCH_PROC"]
        cpus = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        os.sched_setaffinity(0, {max(cpus)})
        self.loops = [
            subprocess.Popen(["sh", "-c", "while [ -d /proc/$PPID ]; do :; done"]) for _ in range(2)
        ]
        for loop in self.loops:
            self.addCleanup(loop.wait)
            self.addCleanup(loop.kill)

    def test_a_disturbed_case_supports_no_speedup_or_verdict(self):
        data = "blobs:rows=60k,cols=32,spread=0.1"
        run = self.reproduce(
            data=data, variants="variant = textbook, single", timeout=100, baseline="textbook"
        )
        self.assertEqual(run["claims"][0]["verdict"], "inconclusive")
        self.assertIn("disturbed", run["claims"][0]["reason"])
        self.assertEqual(
            self.query("SELECT disturbed, speedup FROM measurements WHERE variant = 'textbook'"), [(1, None)]
        )

    def test_a_programs_disturbed_samples_are_taken_again(self):
        work = "import time\nopen('starts', 'a').write('.')\nwhile time.process_time() < 0.1: pass"
        output = self.hetbench("run", "--json", "--reps=2", "--", sys.executable, "-c", work)[0]
        (case,) = json.loads(output)["cases"]
        self.assertEqual((case["disturbed"], case["samples"]), (True, 2))
        self.assertGreater(len((self.folder / "starts").read_text()), 3)

    def test_doctor_names_the_load(self):
        self.assertRegex("\n".join(self.document("doctor")["warnings"]), r"other programs keep .* busy")


class Answers(Case):
    def test_a_failed_fit_leaves_no_earlier_summary(self):
        for failure in ["--contender=crash=false"], ["--timeout=0.001"]:
            self.hetbench("fit", *KMEANS, "--out=out")
            self.hetbench("fit", *KMEANS, "--out=out", *failure, status=3)
            self.assertEqual([path.name for path in (self.folder / "out").iterdir()], [".hetbench"])

    def test_a_contender_and_hetbench_are_timed_on_the_same_work(self):
        run = self.document("run", *KMEANS, "--variant=single", f"--contender=mine={plain()}", "--reps=1")
        ours, theirs = run["cases"]
        start = next(phase["seconds"] for phase in ours["phases"] if phase["name"] == "start")
        self.assertAlmostEqual(theirs["baseline_seconds"] / (ours["seconds"] - start), 1)

    def test_the_estimate_needs_no_time(self):
        slow = plain("import time; time.sleep(0.5)")
        options = ["--variant=mine", f"--contender=mine={slow}", "--reps=1", "--cpu-watts=50", "--timeout=30"]
        (case,) = self.document("run", *KMEANS, *options, "--budget=5.9", status=0)["cases"]
        self.assertAlmostEqual(case["cpu_joules"], 50 * case["seconds"])

    def test_a_sample_of_rows_says_which_they_are(self):
        rows = np.random.default_rng(1).normal(size=(200, 3)).astype(np.float32)
        np.save(self.folder / "all.npy", rows)
        self.hetbench("fit", "kmeans", "--data=all.npy", "--rows=50", "--param=k=4", "--out=out")
        chosen, centres, labels = (
            np.load(self.folder / f"out/{name}.npy") for name in ("rows", "centroids", "labels")
        )
        self.assertEqual(
            ((rows[chosen, None] - centres) ** 2).sum(axis=2).argmin(axis=1).tolist(), labels.tolist()
        )

    def test_accuracy_without_test_rows_is_training_accuracy(self):
        fit = ["fit", "knn", "--param=k=1", "--out=out"]
        self.assertIn("training accuracy", self.hetbench(*fit, "--data=iris")[0])
        self.assertEqual(self.document(*fit, "--data=blobs:rows=90,test=9")["accuracy_on"], "test")
