"""scripts/gate in a small repository, whose build copies this hetbench and notes the version that it saw."""

import os
import shutil
import subprocess
from pathlib import Path

from repository import Repository
from support import PROGRAM

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
PROJECT = f"""cmake_minimum_required(VERSION 3.16)
project(small NONE)
add_custom_target(hetbench COMMAND ${{CMAKE_COMMAND}} -E copy_if_different "{PROGRAM}" hetbench
                  COMMAND cat ${{CMAKE_SOURCE_DIR}}/version)
"""
CASE = ["--algo=kmeans", "--data=iris", "--variant=single", "--threshold=90000%"]


class GateScript(Repository):
    def gate(self, *words):
        command = [self.folder / "scripts/gate", *words]
        return subprocess.run(command, cwd="/", env=self.environment, capture_output=True, text=True)

    def test_a_revision_against_the_working_tree(self):
        self.write("CMakeLists.txt", PROJECT)
        self.write("scripts/setup", "#!/bin/sh\n").chmod(0o755)
        for name in ("gate", "common.sh"):
            shutil.copy(SCRIPTS / name, self.folder / "scripts")
        self.commit(version="the first version\n")
        self.commit(version="the second version\n")
        self.write("version", "the edited version\n")
        index = (self.folder / ".git/index").read_bytes()

        for arguments, built, other in [(["HEAD~"], "first", "second"), ([], "second", "first")]:
            done = self.gate(*arguments, *CASE)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn("1 compared", done.stdout)
            seen = [name for name in (built, other, "edited") if f"the {name} version" in done.stderr]
            self.assertEqual(seen, [built, "edited"])
        self.assertTrue(
            os.access(self.folder / "build-gate/checkouts/baseline/build-gate/program/hetbench", os.X_OK)
        )
        self.assertEqual((self.folder / ".git/index").read_bytes(), index)
        self.assertEqual(self.gate("no-such-branch", *CASE).returncode, 2)
