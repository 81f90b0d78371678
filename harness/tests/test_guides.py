"""Runs the commands of the guides to gates and papers. test_examples.py runs the guide to programs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from support import PROGRAM, Case

ROOT = Path(__file__).resolve().parents[2]


class Guides(Case):
    def follow(self, name, example):
        """Runs the guide in a copy of the example, and returns what it printed."""
        guide = (ROOT / "docs/guides" / name).read_text()
        self.project = shutil.copytree(
            ROOT / "examples" / example, self.folder / example, ignore=shutil.ignore_patterns("build")
        )
        for block in re.findall(r"```ini\n(.*?)```", guide, re.DOTALL):
            self.assertIn(block, "".join(path.read_text() for path in self.project.glob("*.ini")))
        environment = {name: value for name, value in self.environment.items() if not name.startswith("GIT_")}
        environment |= {
            f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
        }
        environment["PATH"] = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
        output = ""
        for line in "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)).splitlines():
            hurried = line.replace("reproduce", "reproduce --no-ceilings --reps 1")
            done = subprocess.run(
                hurried, shell=True, cwd=self.project, env=environment, capture_output=True, text=True
            )
            self.assertEqual(done.returncode, int(line.endswith("# exits 1")), f"{line}\n{done.stderr}")
            output += done.stdout
        return output

    def test_gate_your_ci(self):
        output = self.follow("gate.md", "sort")
        self.assertIn("Gate: fail", output)
        self.assertRegex(output, r"The first bad commit\n +\w+ Ease debugging")
        self.assertTrue((self.project / "report/index.html").exists())

    def test_reproduce_a_paper(self):
        self.assertIn("claimed 4–8×", self.follow("paper.md", "claim"))
        self.assertTrue((self.project / "paper/figure-claims.tex").exists())
        self.assertEqual(
            (self.project / "review/claims.dat").read_text(), (self.project / "report/claims.dat").read_text()
        )
