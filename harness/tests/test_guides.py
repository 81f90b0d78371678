"""Runs the guides to gates, papers and scores. test_examples.py runs the guide to programs."""

import json

from installed import Reader


class Guides(Reader):
    def test_gate_your_ci(self):
        self.copy_example("sort")
        output = self.follow("gate.md")
        self.assertIn("Gate: fail", output)
        self.assertRegex(output, r"The first bad commit\n +\w+ Ease debugging")
        self.assertTrue((self.folder / "report/index.html").exists())

    def test_reproduce_a_paper(self):
        self.copy_example("claim")
        self.assertIn("claimed 4–8×", self.follow("paper.md", reproduce="--no-ceilings --reps 1"))
        self.assertTrue((self.folder / "paper/figure-claims.tex").exists())
        self.assertEqual(
            (self.folder / "review/claims.dat").read_text(), (self.folder / "report/claims.dat").read_text()
        )

    def test_score_a_machine(self):
        """No option shrinks the score suite, so a shipped run stands in for a measured one."""
        export = json.loads(self.shell("hetbench export --run reference:two-cores"))
        export["runs"][0]["run_id"] = "mine"
        self.shell(f"hetbench import {self.write_json('mine.json', export)}")
        output = self.follow("score.md", score="--run latest")
        self.assertIn("is at 100% of the reference", output)
        self.assertIn("good-node", output)
        self.assertTrue((self.folder / "report/index.html").exists())
