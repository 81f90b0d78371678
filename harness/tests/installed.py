"""Follows a guide as its reader would: with an installed hetbench, in a copy of the installed examples."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import PROGRAM, Case


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


class Reader(Case):
    @classmethod
    def setUpClass(cls):
        temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(temporary.cleanup)
        first = Path(temporary.name) / "first"
        install = ["cmake", "--install", Path(PROGRAM).parent, "--prefix", first]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        cls.prefix = first.rename(first.with_name("moved"))
        cls.manual = cls.prefix / "share/doc/hetbench"

    def setUp(self):
        super().setUp()
        self.environment = {
            **{name: value for name, value in self.environment.items() if not name.startswith("GIT_")},
            **{f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(next(self.prefix.rglob("pkgconfig"))),
            "BENCHMARK_MIN_TIME": "0.002",
        }

    def copy_example(self, name="."):
        shutil.copytree(self.manual / "examples" / name, self.folder, dirs_exist_ok=True)

    def shell(self, line):
        done = subprocess.run(
            line, shell=True, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        self.assertEqual(
            done.returncode, int(line.endswith("# exits 1")), f"{line}\n{done.stdout}\n{done.stderr}"
        )
        return done.stdout

    def follow(self, name, **hurry):
        """Runs the guide, and returns what it printed. `hurry` adds options to hetbench's commands."""
        guide = (self.manual / "docs/guides" / name).read_text()
        suites = "".join(path.read_text() for path in self.folder.rglob("*.ini"))
        for block in blocks(guide, "ini"):
            self.assertIn(block, suites)
        commands = "".join(blocks(guide, "sh"))
        for command, options in hurry.items():
            commands = commands.replace(f"hetbench {command}", f"hetbench {command} {options}")
        return "".join(map(self.shell, commands.splitlines()))
