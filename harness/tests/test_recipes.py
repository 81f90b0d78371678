"""Runs the CI recipes in a project of their own. With $RECIPES_BUILD they build hetbench too."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import yaml
from support import PROGRAM
from test_commits import Project, source

ROOT = Path(__file__).resolve().parents[2]


class Recipes(Project):
    def setUp(self):
        super().setUp()
        self.environment |= {
            "HOME": str(self.scratch),
            "HETBENCH_REPOSITORY": str(ROOT),
            "HETBENCH_REVISION": "HEAD",
        }
        self.environment["PATH"] = f"{self.scratch}/.local/bin:{os.environ['PATH']}"
        if not os.environ.get("RECIPES_BUILD"):
            install = ["cmake", "--install", Path(PROGRAM).parent, "--prefix", self.scratch / ".local"]
            subprocess.run(install, check=True, stdout=subprocess.DEVNULL)

    def job(self, commands, status=0, **variables):
        script = "\n".join(commands)
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.environment | variables,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def test_github(self):
        recipe = (ROOT / "examples/ci/github.yml").read_text()
        steps = yaml.safe_load(recipe)["jobs"]["performance"]["steps"]

        def commands(event):
            return [step["run"] for step in steps if "run" in step and event in step.get("if", event)]

        self.git("clone", "--bare", ".", "tmp/origin")
        self.git("remote", "add", "origin", str(self.scratch / "origin"))
        summary = self.scratch / "summary.md"
        runner = {
            "GITHUB_STEP_SUMMARY": str(summary),
            "GITHUB_PATH": os.devnull,
            "RUNNER_TEMP": str(self.scratch),
        }
        for _ in range(2):
            self.commit()
            (self.scratch / "hetbench.db").unlink(missing_ok=True)
            output = self.job(commands("'push'"), **runner)
        self.assertRegex(output, r"work mine +2 ")
        self.commit(source=source(cost=1100))
        self.job(commands("'pull_request'"), status=1, **runner)
        self.assertIn("regression", summary.read_text())

    def test_gitlab(self):
        recipe = yaml.safe_load((ROOT / "examples/ci/gitlab-ci.yml").read_text())
        install = [line for line in recipe[".hetbench"]["before_script"] if not re.match("apt-get", line)]
        for _ in range(2):
            self.commit()
            output = self.job(install + recipe["record"]["script"])
            self.assertTrue(all((self.folder / path).exists() for path in recipe["record"]["cache"]["paths"]))
            shutil.rmtree(self.folder / "history")
        self.assertRegex(output, r"work mine +2 ")
        self.commit(source=source(cost=1100))
        self.job(install + recipe["gate"]["script"], status=1, CI_MERGE_REQUEST_DIFF_BASE_SHA=self.first)
        self.assertIn("<failure", (self.folder / recipe["gate"]["artifacts"]["reports"]["junit"]).read_text())
