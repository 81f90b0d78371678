"""A gate is green only with evidence."""

import os

from support import FAKE_MACHINE, PROGRAM, Case, available
from test_contenders import plain
from test_gate import INSTANT, IRIS, SINGLE, SLOW, ScriptedBaseline

MINE = ["--variant=mine", f"--contender=mine={plain()}"]
ANY_TIME = "--threshold=90000%"


class Pairs(ScriptedBaseline):
    def test_three_costly_pairs_show_a_doubling(self):
        gate = self.baseline(
            "sleep 10; " + self.reply(INSTANT), self.reply(INSTANT), self.reply(INSTANT), "sleep 1000"
        )
        (case,) = self.document(*gate, *SINGLE, "--budget=60", status=1)["cases"]
        self.assertEqual((case["verdict"], case["pairs"]), ("regression", 3))

    def test_a_suspicion_that_the_budget_leaves_open(self):
        gate = self.baseline(self.reply(INSTANT), "sleep 1000")
        result = self.document(*gate, *SINGLE, "--budget=8", "--junit=junit.xml", status=4)
        self.assertEqual((result["verdict"], result["cases"][0]["verdict"]), ("suspected", "suspected"))
        self.assertEqual(self.junit().get("errors"), "1")

    def test_the_two_answers_are_held_together(self):
        gate = self.baseline(self.reply(signature={"hash": "1", "value": 1, "tolerance": 0}))
        [(verdict, reason)] = self.verdicts(*gate, *SINGLE, status=1)
        self.assertEqual(verdict, "wrong")
        self.assertIn("--accept-answers", reason)
        self.hetbench(*gate, *SINGLE, "--accept-answers")

    def test_a_baseline_with_another_default_is_told_the_value(self):
        gate = self.baseline(self.reply(params={"iters": 19}), self.reply())
        self.hetbench(*gate, *SINGLE)
        self.assertEqual(["--param=iters=20" in call for call in self.calls()[:2]], [False, True])

    def test_each_revision_keeps_its_own_defaults(self):
        gate = self.baseline(self.reply(INSTANT, params={"iters": 19}, revision=999))
        self.assertIn("Each side ran with its own", self.hetbench(*gate, *SINGLE, status=1)[0])

    def test_a_contender_without_a_baseline_of_its_own(self):
        both = [*IRIS, ANY_TIME, "--variant=single,mine", MINE[1]]
        for words, *arguments in [
            ("cannot start ./missing", "--baseline-contender", "mine=./missing"),
            ("--baseline-contender mine=", "--baseline", PROGRAM),
        ]:
            with self.subTest(words):
                _, (verdict, reason) = self.verdicts("gate", *both, *arguments, status=3)
                self.assertEqual(verdict, "unmeasured")
                self.assertIn(words, reason)


class Stored(Case):
    def against(self, *arguments, status):
        return self.document("gate", "--against=latest", *arguments, status=status)["cases"]

    def test_one_stored_run_shows_a_large_slowdown(self):
        self.hetbench("run", *SINGLE, "--reps=1")
        self.query("UPDATE cases SET seconds = seconds / 1000")
        self.assertEqual(self.against(status=1)[0]["verdict"], "regression")

    def test_an_earlier_level_does_not_widen_the_spread(self):
        self.hetbench("run", *SINGLE, "--reps=1")
        export = self.document("export")
        run, export["runs"] = export["runs"][0], []
        for i, seconds in enumerate([SLOW] * 6 + [INSTANT] * 8):
            case = {**run["cases"][0], "timings": [{"seconds": seconds * (1 + i / 1000)}]}
            export["runs"].append(
                {**run, "run_id": f"{i:02}", "started_at": f"2100-01-{i + 1:02}", "cases": [case]}
            )
        self.hetbench("import", self.write_json("runs.json", export))
        (case,) = self.against(status=1)
        self.assertLess(case["spread"], 0.02)

    def test_fewer_cores_than_were_stored(self):
        self.hetbench("run", *IRIS, "--variant=single,openmp", "--reps=1")
        self.query(f"UPDATE cases SET seconds = {SLOW}, threads = iif(variant = 'openmp', 4096, 1)")
        _, case = self.against(status=3)
        self.assertEqual((case["variant"], case["verdict"]), ("openmp", "unmeasured"))
        self.assertIn("threads=4096", case["reason"])

    def test_a_changed_default_or_a_renamed_section_drops_no_case(self):
        self.hetbench("run", *SINGLE, "--reps=1")
        self.query("UPDATE cases SET problem_id = 'old', params = json_set(params, '$.iters', 19)")
        self.query("UPDATE cases SET extra = json_set(extra, '$.revision', 999)")
        self.assertIn("the default of iters", self.against(*SINGLE, status=3)[0]["reason"])
        suite = "program = a=echo 1\ntime = (1)\ntime-unit = ns\nreps = 1\n[kept]\n"
        self.hetbench("run", self.write("s.ini", suite + "[old]\n"))
        self.assertEqual(
            self.against(self.write("s.ini", suite + "[new]\n"), status=3)[2]["verdict"], "unmeasured"
        )

    def test_a_stored_contender_is_not_dropped_in_silence(self):
        self.hetbench("run", *SINGLE, MINE[1], "--reps=1")
        self.query(f"UPDATE cases SET seconds = {SLOW}")
        self.assertEqual(
            [(c["variant"], c["verdict"]) for c in self.against(status=3)][1], ("mine", "unmeasured")
        )

    def test_normalised_rows_are_no_changed_data(self):
        head = "algo = kmeans\ndata = iris\nvariant = single\nreps = 1\n"
        self.hetbench("run", self.write("both.ini", head + "[raw]\n[scaled]\nnormalize = standard\n"))
        self.query(f"UPDATE cases SET seconds = {SLOW}")
        options = ["--algo=kmeans", "--data=iris", "--variant=single"]
        self.assertGreater(self.against(*options, "--normalize=standard", status=0)[0]["pairs"], 0)
        self.refused("other data, normalisation", "gate", "--against=latest", *options, "--normalize=minmax")

    def test_compare_holds_the_answers_together(self):
        for tag in "ab":
            self.hetbench("run", *SINGLE, "--reps=1", "--tag", tag)
        self.hetbench("compare", "tag:a", "tag:b")
        self.query(
            """UPDATE cases SET signature = '{"hash": "1", "value": 1, "tolerance": 0}' WHERE rowid = 1"""
        )
        self.assertIn("answer differs", self.hetbench("compare", "tag:a", "tag:b", status=1)[0])


class DeadGpus(Case):
    def setUp(self):
        super().setUp()
        self.program = [FAKE_MACHINE]
        self.environment.pop("CUDA_VISIBLE_DEVICES", None)

    def test_the_stored_run_had_one(self):
        self.environment["HETBENCH_FAKE_GPUS"] = "0"
        self.hetbench("run", *SINGLE, "--reps=1")
        del self.environment["HETBENCH_FAKE_GPUS"]
        self.refused("had a GPU (Fake)", "gate", "--against=latest", status=3)

    def test_the_machine_lists_one(self):
        card = self.scratch / "bus/pci/devices/0000:17:00.0"
        os.makedirs(card)
        (card / "vendor").write_text("0x10de\n")
        (card / "class").write_text("0x030200\n")
        suite = self.write("two.ini", "[a]\nalgo = kmeans\ndata = iris\nvariant = single, cuda\nreps = 1\n")
        has_cuda = "cuda_architectures" in self.document("doctor")["build"]
        self.assertTrue(has_cuda or not available("cuda"))
        errors = self.hetbench("run", suite, status=3 if has_cuda else 0)[1]
        self.assertEqual("0000:17:00.0" in errors, has_cuda)
        gate = ["gate", suite, "--baseline", FAKE_MACHINE, ANY_TIME]
        self.hetbench(*gate, status=3 if has_cuda else 0)
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        self.hetbench(*gate)
