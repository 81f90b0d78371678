"""Runs the commands of docs/guides/gate.md."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from support import PROGRAM, Case

ROOT = Path(__file__).resolve().parents[2]


class GateGuide(Case):
    def test_its_commands(self):
        project = shutil.copytree(
            ROOT / "examples/sort", self.folder / "sort", ignore=shutil.ignore_patterns("build")
        )
        environment = {name: value for name, value in self.environment.items() if not name.startswith("GIT_")}
        environment |= {
            f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
        }
        environment["PATH"] = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guides/gate.md").read_text(), re.DOTALL)
        output = ""
        for line in "".join(blocks).splitlines():
            done = subprocess.run(
                line, shell=True, cwd=project, env=environment, capture_output=True, text=True
            )
            self.assertEqual(done.returncode, int(line.endswith("# exits 1")), f"{line}\n{done.stderr}")
            output += done.stdout
        self.assertIn("Gate: fail", output)
        self.assertRegex(output, r"The first bad commit\n +\w+ Ease debugging")
        self.assertTrue((project / "report/index.html").exists())
