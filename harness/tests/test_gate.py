"""The gate against stand-in baselines, whose scripted times are too far from real ones for load to matter."""

import json
import shlex
import signal
import time
from xml.etree import ElementTree

from support import PATIENCE, PROGRAM, Case, available
from test_contenders import plain, shell

IRIS = ["--algo", "kmeans", "--data", "iris", "--param", "k=3"]
SINGLE = [*IRIS, "--variant", "single"]
INSTANT, SLOW = 1e-9, 1e6
CRASH = "kill -SEGV $$"


class ScriptedBaseline(Case):
    def reply(self, seconds=SLOW, build_id="old", **fields):
        """A command that prints a run of SINGLE with this time and these fields."""
        if not hasattr(ScriptedBaseline, "real"):
            ScriptedBaseline.real = self.document("run", *SINGLE, "--reps", 1, "--db", "none")["cases"][0]
        case = {**ScriptedBaseline.real, "seconds": seconds, **fields}
        return "printf %s " + shlex.quote(json.dumps({"build": {"build_id": build_id}, "cases": [case]}))

    def baseline(self, *commands):
        """Options for a program whose calls run these commands, and then the last for ever."""
        arms = "".join(f"{call}) {command};;\n" for call, command in enumerate(commands[:-1], 1))
        script = f'#!/bin/sh\necho "$*" >>calls\ncase $(wc -l <calls) in\n{arms}*) {commands[-1]};;\nesac\n'
        self.write("calls", "")
        self.write("old build", script).chmod(0o755)
        return ["gate", "--baseline", "./old build"]

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def verdicts(self, *arguments, status):
        return [(c["verdict"], c["reason"]) for c in self.document(*arguments, status=status)["cases"]]

    def junit(self):
        return ElementTree.parse(self.folder / "junit.xml").getroot()[0]


class Gate(ScriptedBaseline):
    def test_a_pass_takes_six_fresh_processes_and_stores_nothing(self):
        output = self.hetbench(*self.baseline(self.reply()), *SINGLE)[0]
        self.assertIn("Gate: pass. 1 compared, 0 skipped, 0 inconclusive", output)
        self.assertEqual(len(self.calls()), 6)
        for word in ("run", "--db=none", "--reps=1", "--param=k=3", "--variant=single"):
            self.assertIn(word, self.calls()[0].split())
        self.assertFalse((self.folder / "hetbench.db").exists())

    def test_a_regression_is_confirmed_and_names_its_phase(self):
        phases = [
            {"name": name, "seconds": SLOW} for name in ("upload", "start", "assign", "finish", "download")
        ]
        gate = self.baseline(self.reply(INSTANT, phases=phases))
        result = self.document(*gate, *SINGLE, "--junit", "junit.xml", "--markdown", "gate.md", status=1)
        case = result["cases"][0]
        self.assertEqual((result["verdict"], case["verdict"]), ("fail", "regression"))
        self.assertIn(case["pairs"], range(7, 15))  # a costly case is confirmed sooner
        self.assertEqual(case["phase"], "move")
        self.assertIn("in the phase move", (self.folder / "gate.md").read_text())
        self.assertEqual(self.junit().get("failures"), "1")
        self.assertIn("in the phase move", self.junit().find("testcase/failure").get("message"))

    def test_no_phase_is_blamed_if_the_sides_share_none(self):
        gate = self.baseline(self.reply(INSTANT, phases=[{"name": "all", "seconds": INSTANT}]))
        case = self.document(*gate, *SINGLE, status=1)["cases"][0]
        self.assertEqual((case["verdict"], case["phase"]), ("regression", None))

    def test_an_unconfirmed_slowdown_fails_only_a_strict_gate(self):
        gate = self.baseline(*[self.reply(INSTANT)] * 6, self.reply())
        expected = [("inconclusive", "fresh samples did not confirm a slowdown")]
        self.assertEqual(self.verdicts(*gate, *SINGLE, "--strict", status=1), expected)

    def test_the_budget_ends_a_gate(self):
        self.refused(
            "nothing was compared", *self.baseline(CRASH), *SINGLE, "--budget", 0, "--json", status=3
        )
        gate = self.start(*self.baseline(self.reply(), "sleep 1000"), *SINGLE, "--budget", 1.5, "--json")
        case = json.loads(gate.communicate(timeout=PATIENCE)[0])["cases"][0]
        found = (case["pairs"], case["verdict"], gate.returncode)
        self.assertIn(found, [(1, "inconclusive", 0), (0, "pending", 3)])  # a busy machine may finish no pair
        self.assertEqual(self.processes(), {})

    def test_a_process_that_hangs_does_not_take_the_budget(self):
        gate = self.baseline("sleep 1000")
        [(_, reason)] = self.verdicts(*gate, *SINGLE, "--timeout", 0.2, status=3)
        self.assertIn("baseline: timeout: its process had not ended", reason)
        self.assertEqual(self.processes(), {})

    def test_a_case_is_new_only_if_the_baseline_declines_it(self):
        for command, words in [
            ("echo unknown algorithm >&2; echo try --help >&2; exit 2", "refused: unknown algorithm"),
            ("echo a note >&2; echo the cause >&2; exit 7", "status 7 and no timed case: the cause"),
            (CRASH, "signal 11"),
            ("echo rubbish", "status 0 and no timed case: its standard output is not one JSON"),
            (self.reply(0), "no timed case"),
            (self.reply(status="wrong", reason="bad labels") + "; exit 1", "wrong: bad labels"),
            (self.reply(data_hash="other"), "its data differs"),
            (self.reply(params={"iters": 19}), "its iters differs"),
        ]:
            with self.subTest(words):
                result = self.document(*self.baseline(command), *SINGLE, "--junit", "junit.xml", status=3)
                verdict = "new" if words.startswith(("refused", "wrong")) else "unmeasured"
                self.assertEqual((result["reason"], result["counts"][verdict]), ("nothing was compared", 1))
                self.assertIn(words, result["cases"][0]["reason"])
                self.assertEqual(self.junit().get("errors"), "1" if verdict == "new" else "2")

    def test_a_new_case_or_parameter_leaves_the_rest_compared(self):
        gate = self.baseline(f'case "$*" in *openmp* | *iters=*) exit 2;; esac; {self.reply()}')
        found = self.verdicts(*gate, *IRIS, "--variant", "single,openmp", status=0)
        self.assertEqual([verdict for verdict, _ in found], ["pass", "new"])
        self.assertIn("--param=k=3", self.calls()[-1])

    def test_a_baseline_that_changes_midway(self):
        self.assertEqual(
            self.verdicts(*self.baseline(self.reply(), CRASH), *SINGLE, status=3)[0][0], "unmeasured"
        )
        gate = self.baseline(self.reply(), self.reply(build_id="rebuilt"))
        self.refused("replaced during the gate", *gate, *SINGLE, status=3)

    def test_a_candidate_that_is_wrong_or_alone_in_failing(self):
        for command, baseline, verdict, status in [
            (plain("answer['labels'][:] = 0"), CRASH, "wrong", 1),
            (shell(CRASH), self.reply(), "broken", 1),
            (shell("echo unsupported no longer"), self.reply(), "broken", 1),
            (shell(CRASH), CRASH, "unmeasured", 3),
        ]:
            with self.subTest(command):
                mine = ["--variant", "mine", "--contender", f"mine={command}"]
                self.assertEqual(
                    self.verdicts(*self.baseline(baseline), *IRIS, *mine, status=status)[0][0], verdict
                )

    def test_a_variant_that_cannot_run_here(self):
        if available("cuda"):
            self.skipTest("there is a GPU")
        self.assertEqual(
            self.verdicts(*self.baseline(self.reply()), *IRIS, "--variant", "cuda", status=1)[0][0], "broken"
        )
        gate = self.baseline(
            f'case "$*" in *cuda*) {self.reply(status="skipped")}; exit 3;; esac; {self.reply()}'
        )
        result = self.document(*gate, *IRIS, "--variant", "single,cuda", status=3)
        self.assertEqual([case["verdict"] for case in result["cases"]], ["pass", "skipped"])

    def test_the_default_suite_completes_each_algorithm(self):
        cases = self.document(*self.baseline("exit 2"), status=3)["cases"]
        found = {c["algorithm"]: c["verdict"] for c in cases if c["variant"] == "single"}
        self.assertEqual(found, {a["name"]: "new" for a in self.document("list", "algorithms")["algorithms"]})

    def test_a_generator_that_is_sized_by_a_list_gives_the_same_rows(self):
        sizes = ["--algo", "kmeans", "--variant", "single", "--data", "blobs", "--cols", 3, "--rows", "20,40"]
        cases = self.document(*self.baseline("exit 2"), *sizes, status=3)["cases"]
        self.assertEqual([c["name"] for c in cases], ["kmeans single, rows=20", "kmeans single, rows=40"])

    def test_two_versions_of_a_contender_and_an_approximate_answer(self):
        new = plain("answer['labels'][0] = (answer['labels'][0] + 1) % 3")
        mine = ["--variant", "mine", "--contender", f"mine={new}", "--tolerance", "0.9"]
        old = ["--baseline-contender", "mine=" + shell("echo unsupported too old")]
        [(verdict, reason)] = self.verdicts("gate", *IRIS, *mine, *old, status=3)
        self.assertEqual(verdict, "new")
        self.assertRegex(reason, "^baseline: skipped: .*too old$")

    def test_users_text_stays_text(self):
        text = "<script>&\"'`$(touch hit)`|_*"
        data = self.write(f"{text}.csv", "1,2\n3,4\n5,6\n7,9\n")
        gate = self.baseline(self.reply(status="failed", reason=f"{text}\x1b\n]]>\uffff"))
        self.hetbench(*gate, *SINGLE, "--data", data.name, "--out", "out", status=3)
        case = ElementTree.parse(self.folder / "out/junit.xml").findall(".//testcase")[1]
        self.assertIn(text, case.get("name"))
        self.assertIn(f"{text}  ]]> ", case[0].get("message"))
        markdown = (self.folder / "out/summary.md").read_text()
        self.assertIn(r"&lt;script\>&amp;" + "\"'" + r"\`\$(touch hit)\`\|\_\*", markdown)
        self.assertNotIn("<script", markdown)
        self.assertFalse((self.folder / "hit").exists())

    def test_bad_usage(self):
        data = self.write("rows.csv", "1,2\n3,4\n5,6\n")
        for words, *arguments in [
            ("needs one of",),
            ("needs one of", "--calibrate", "--baseline", PROGRAM),
            ("cannot start ./absent", "--baseline", "./absent"),
            ("'5' is not a share", "--calibrate", "--threshold", "5"),
            ("'nan%' is not a share", "--calibrate", "--threshold", "nan%"),
            ("needs a --contender", "--baseline-contender", "mine=x"),
            ("cannot write absent/j.xml", "--calibrate", "--junit", "absent/j.xml"),
            ("would overwrite the input", "--calibrate", "--data", data, "--markdown", data),
            ("would overwrite the input", "--calibrate", "--db", "new.db", "--junit", "new.db"),
        ]:
            with self.subTest(words):
                self.refused(words, "gate", *SINGLE, *arguments)
        self.assertEqual(data.read_text(), "1,2\n3,4\n5,6\n")

    def test_an_interrupted_gate_leaves_nothing_behind(self):
        gate = self.start(*self.baseline("sleep 1000"), *SINGLE)
        deadline = time.monotonic() + PATIENCE
        while not self.calls() and time.monotonic() < deadline:
            time.sleep(0.02)
        gate.send_signal(signal.SIGINT)
        self.finish(gate, -signal.SIGINT)


class StoredRuns(Case):
    def store(self, runs, *arguments):
        for _ in range(runs):
            self.hetbench("run", *(arguments or SINGLE), "--reps", 1)

    def against(self, run="latest", status=0):
        return self.document("gate", "--against", run, status=status)["cases"][0]

    def test_six_runs_give_the_spread(self):
        self.store(5)
        self.query(f"UPDATE cases SET seconds = {SLOW}")
        case = self.against()
        self.assertEqual((case["verdict"], case["ratio_low"], case["spread"]), ("inconclusive", None, None))
        self.assertIn("--calibrate", case["reason"])

        self.store(1)
        self.query(f"UPDATE cases SET seconds = {INSTANT} * iif(rowid = 1, 1.25, 1)")
        case = self.against(status=1)
        self.assertEqual((case["verdict"], case["spread_source"]), ("regression", "runs of one build"))
        self.assertAlmostEqual(case["spread"], 0.25)

        self.query(f"UPDATE cases SET seconds = iif(rowid = 1, {SLOW}, {INSTANT})")
        self.assertIn("the spread between runs reaches past", self.against()["reason"])

    def test_a_calibration_gives_the_spread(self):
        result = self.document("gate", "--calibrate", *SINGLE, "--threshold", "90000%", "--gates", 2)
        figures = result["calibration"]
        self.assertEqual((figures["gates"], figures["false_alarms"], figures["false_alarm_rate"]), (2, 0, 0))
        self.assertGreater(figures["smallest_slowdown"], 900)
        stored = self.query("SELECT run_id, processes, interval_kind FROM cases")
        self.assertEqual(stored, [(figures["run_id"], 2 * result["cases"][0]["pairs"], "between-processes")])

        self.store(1)
        self.query(f"UPDATE timings SET seconds = {SLOW} WHERE run_id != '{figures['run_id']}'")
        self.write("baseline.json", self.hetbench("export")[0])
        (self.folder / "hetbench.db").unlink()
        case = self.against("baseline.json")
        self.assertEqual((case["verdict"], case["spread_source"]), ("pass", "a calibration"))

    def test_other_hardware_and_other_data_are_refused(self):
        self.write("rows.csv", "1,2\n3,4\n5,6\n")
        self.store(1, "--algo", "kmeans", "--param", "k=2", "--variant", "single", "--data", "rows.csv")
        self.refused("has none of these cases", "gate", "--against", "latest", *SINGLE)
        self.write("rows.csv", "1,2\n3,4\n5,7\n")
        self.refused("rows.csv has changed", "gate", "--against", "hetbench.db")
        self.query("UPDATE hosts SET hardware_id = 'other'")
        self.refused("other hardware", "gate", "--against", "latest")

    def test_the_runs_options_are_taken_over_and_checked(self):
        options = ["--normalize=standard", "--rows=100", "--seed=7", "--timeout=50.5", "--param=iters=3"]
        self.store(1, *SINGLE, *options)
        self.query(f"UPDATE cases SET seconds = {SLOW}")
        self.assertEqual(self.against()["verdict"], "inconclusive")
        for path, value, words in [
            ("variant", "[1]", "'1'"),
            ("param.k", "[[]]", "[]"),
            ("data", '["absent.csv"]', f"which was made in {self.folder}"),
        ]:
            export = json.loads(self.hetbench("export")[0])
            settings = export["runs"][0]["plan"]["options"]
            *parents, name = path.split(".")
            (settings[parents[0]] if parents else settings)[name] = json.loads(value)
            self.refused(words, "gate", "--against", self.write("edited.json", json.dumps(export)))

    def test_a_stored_command_is_not_run(self):
        mine = ["--variant", "mine", "--contender", "mine=" + shell("touch ran")]
        self.hetbench("run", *IRIS, *mine, "--budget", 0, status=4)
        self.refused("mine", "gate", "--against", "latest")
        self.assertFalse((self.folder / "ran").exists())
