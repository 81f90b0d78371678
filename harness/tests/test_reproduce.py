"""`hetbench reproduce` on a user's paper that is small enough to run at once."""

import json
import re

from support import Case

# The thresholds lie so far from any time that the verdicts do not depend on the machine.
PAPER = """\
title = Loops and kernels
differs = Nothing is real.
algo = kmeans
data = blobs:rows=600,cols=4
reps = 2

[sizes]
variant = textbook, single
quick.rows = 300, 600
full.rows = 200

[full.wide]
variant = single
cols = 9

[claim modest]
says = It is <b>no</b> slower
measure = speedup
threshold = 1e-9
at = best
subject = single
baseline = textbook

[claim bold]
says = It is a billion times faster
measure = speedup
threshold = 1e9
at = best
subject = single
baseline = textbook

[claim cluster]
says = It runs on four nodes
measure = speedup
threshold = 1
subject = single
baseline = textbook
needs = 4 hosts

[figure sizes]
kind = speedup, energy
baseline = textbook
along = rows
claim = bold
"""
VERDICTS = {"modest": "reproduced", "bold": "not reproduced", "cluster": "not testable here"}
REPRODUCE = ["reproduce", "mine.ini", "--out", "out", "--no-ceilings"]


def verdicts(document):
    return {claim["id"]: claim["verdict"] for claim in document["claims"]}


class Reproduce(Case):
    def setUp(self):
        super().setUp()
        self.write("mine.ini", PAPER)

    def test_a_paper_is_judged_and_redrawn_without_its_file(self):
        run = self.document(*REPRODUCE[:-1])
        self.assertEqual(verdicts(run), VERDICTS)
        self.assertEqual(run["claims"][0]["points"][0]["interval_kind"], "between-processes")
        repeats = [case for case in run["cases"] if "repeats" in case["plan"]]
        self.assertEqual([(case["processes"], case["samples"]) for case in repeats], [(6, 12)] * 2)
        self.assertTrue(all(case["checked_rows"] for case in repeats))
        self.assertGreater(run["hosts"][0]["ceilings"]["cpu"]["float64"], 0)
        page = (self.folder / "out/index.html").read_text()
        for words in [
            "&lt;b&gt;no",
            "(indicative; other size)",
            "Stand-in: ",
            "Nothing is real.",
            "bold: 1e+09×, not",
        ]:
            self.assertIn(words, page)
        self.assertIn("measured nothing for these: mine-sizes-energy", page)
        self.assertIn("reproduced (indicative", (self.folder / "out/claims.gp").read_text())
        ticks = re.findall(r">([\d.]+(?:e[+-]\d+)?)</t", (self.folder / "out/claims.svg").read_text())
        self.assertIn("1", ticks)
        self.assertLessEqual(len(ticks), 8, "the labels of eighteen powers of ten would overlap")

        (self.folder / "mine.ini").unlink()
        self.write("run.json", self.hetbench("export")[0])
        self.hetbench("import", "run.json", "--db", "other.db")
        self.assertEqual(
            self.document("report", "--db", "other.db", "--out", "again")["claims"], run["claims"]
        )
        for name in ["summary.md", "mine-sizes-speedup.dat"]:
            self.assertEqual(
                (self.folder / "again" / name).read_text(), (self.folder / "out" / name).read_text()
            )

    def test_it_runs_in_pieces_and_without_gnuplot(self):
        begun = self.document(*REPRODUCE, "--scale", "full", "--budget", 0, status=4)
        self.assertEqual(set(verdicts(begun).values()), {"inconclusive"})
        self.assertEqual({(case["n_rows"], case["n_cols"]) for case in begun["cases"]}, {(200, 4), (600, 9)})
        self.refused("reproduce --resume", "run", "--resume", "latest")
        self.refused("scale", "reproduce", "--resume", "latest", "--scale", "quick")
        (self.folder / "mine.ini").unlink()
        self.environment["PATH"] = str(self.scratch)
        output, errors = self.hetbench("reproduce", "--resume", "latest", "--json")
        self.assertEqual(verdicts(json.loads(output)), VERDICTS)
        self.assertIn("install gnuplot", errors)
        self.assertEqual(self.query("SELECT count(*) FROM measurements WHERE status = 'ok'"), [(5,)])
        self.assertIn("not reproduced", (self.folder / "out/summary.md").read_text())

    def test_only_the_answer_that_was_checked_is_spared_its_check(self):
        self.environment["PATH"] = str(self.scratch)
        self.hetbench(*REPRODUCE)
        self.query("UPDATE cases SET checked_rows = 7")
        self.query("UPDATE cases SET extra = json_set(extra, '$.answer_hash', '0') WHERE variant = 'single'")
        self.query("UPDATE cases SET status = 'pending' WHERE plan -> 'repeats' IS NOT NULL")
        self.hetbench("reproduce", "--resume", "latest")
        checked = dict(self.query("SELECT variant, checked_rows FROM cases WHERE processes = 6"))
        self.assertEqual(checked["textbook"], 7)
        self.assertGreaterEqual(checked["single"], 300)

    def test_a_malformed_paper_is_refused_with_its_line(self):
        faults = [
            ("threshold = 1e9", "threshold = many", 27, "many"),
            ("threshold = 1e9", "treshold = 2", 27, "unknown key 'treshold'"),
            ("threshold = 1e9", "", 24, "threshold is missing"),
            ("measure = speedup", "measure = speed", 18, "not one of speedup"),
            ("subject = single", "subject = singel", 16, "no case of the subject"),
            ("subject = single", "subject = single, 4", 21, "NAME=VALUE"),
            ("subject = single", "subject = single, k=3", 16, "no case of the subject"),
            ("at = best", "experiment = size", 16, "no experiment [size]"),
            ("[claim bold]", "[claim modest]", 24, "a name of its own"),
            ("4 hosts", "4 nodes", 38, "N hosts"),
            ("full.rows = 200", "full.rows = few", 10, "--scale full"),
            ("along = rows", "along = colour", 40, "colour"),
            ("claim = bold", "claim = bald", 40, "no [claim bald]"),
            ("threshold = 1e9", "claimed = 4, 2", 24, "two ends of a range"),
            ("threshold = 1e9", "claimed = 2", 24, "two ends of a range"),
            ("threshold = 1e9", "substitutes = luck", 27, "not one of hardware"),
            ("kind = speedup, energy", "kind = metric", 40, "metric is missing"),
            ("algo = kmeans", "", 7, "needs algo"),
        ]
        for old, new, line, words in faults:
            with self.subTest(new):
                self.write("mine.ini", PAPER.replace(old, new, 1))
                errors = self.hetbench(*REPRODUCE, status=2)[1]
                self.assertIn(f"mine.ini:{line}: ", errors)
                self.assertIn(words, errors)
        self.assertFalse((self.folder / "hetbench.db").exists())

    def test_a_claim_has_its_range_and_its_grade(self) -> None:
        self.environment["PATH"] = str(self.scratch)
        paper = PAPER.replace("threshold = 1e9", "claimed = 1e8, 1e9\nhardware = GTX 480")
        self.write("mine.ini", paper.replace("differs = Nothing is real.", ""))
        for scale, grades in [
            ("quick", ["size", "hardware, size", "hardware, size"]),
            ("full", ["direct", "hardware", "hardware"]),
        ]:
            claims = self.document(*REPRODUCE, "--scale", scale)["claims"]
            self.assertEqual([claim["grade"] for claim in claims], grades)
            self.assertEqual((claims[1]["claimed"], claims[1]["threshold"]), ([1e8, 1e9], 1e8))
        self.assertIn("| not reproduced (other hardware) |", (self.folder / "out/summary.md").read_text())

    def test_strict_needs_every_testable_claim_and_at_least_one(self) -> None:
        self.environment["PATH"] = str(self.scratch)
        self.refused("bold is not reproduced", *REPRODUCE, "--strict", status=1)
        self.hetbench(*REPRODUCE, "--strict", "--budget", 0, status=4)
        self.write("mine.ini", PAPER.replace("threshold = 1e9", "threshold = 1e-8"))
        self.hetbench(*REPRODUCE, "--strict")
        self.write("mine.ini", PAPER.replace("at = best", "needs = fpga"))
        self.refused("no claim can be tested", *REPRODUCE, "--strict", status=1)

    def test_a_claim_that_cannot_pass_within_its_time_out_is_refused(self) -> None:
        self.environment["PATH"] = str(self.scratch)
        paper = PAPER.replace("reps = 2", "timeout = 50")
        self.write("mine.ini", paper.replace("threshold = 1e9", "threshold = 102\nsubject-seconds = 0.5"))
        self.refused("mine.ini:24: bold: it cannot pass", *REPRODUCE)
        self.assertFalse((self.folder / "hetbench.db").exists())

        self.write("mine.ini", paper.replace("timeout = 50", "reps = 2"))
        self.hetbench(*REPRODUCE)
        self.query("UPDATE cases SET status = 'timeout', seconds_at_least = 1 WHERE variant = 'textbook'")
        self.refused("mine.ini:24: bold: it cannot pass", "reproduce", "--resume", "latest")
        self.assertIn("cannot pass with a time-out under", (self.folder / "out/summary.md").read_text())

    def test_bad_usage(self):
        self.refused("no built-in paper", "reproduce", "smv", "--out", "out")
        self.refused("--out", "reproduce", "mine.ini")
        self.refused("neither quick nor full", *REPRODUCE, "--scale", "huge")
        self.refused("--variant", *REPRODUCE, "--variant", "single")

    def test_the_built_in_papers_can_be_planned(self):
        papers = self.document("list", "papers")["papers"]
        self.assertEqual([paper["name"] for paper in papers], ["svm", "lda", "dirichlet", "fpga", "spectral"])
        run = self.document("reproduce", "--out", "out", "--no-ceilings", "--budget", 0, status=4)
        self.assertEqual(list(verdicts(run)), [claim["id"] for paper in papers for claim in paper["claims"]])
        self.assertEqual(len(run["claims"]), 14)
