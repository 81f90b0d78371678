"""scripts/gate in a small repository whose `hetbench` is a shell script that tells its version."""

import os
import shutil
import subprocess
from pathlib import Path

from support import Case

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
PROJECT = """cmake_minimum_required(VERSION 3.16)
project(small NONE)
add_custom_target(hetbench COMMAND cp ${CMAKE_SOURCE_DIR}/program hetbench
                  COMMAND git -C ${CMAKE_SOURCE_DIR} describe --always --dirty)
"""


class GateScript(Case):
    def run_here(self, *words):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        return subprocess.run(words, cwd=self.folder, env=environment, capture_output=True, text=True)

    def edit(self, version):
        script = f'#!/bin/sh\necho {version} "$4"\n[ $# = 0 ] || "$3"\nexit 1\n'
        self.write("program", script).chmod(0o755)

    def test_a_revision_against_the_working_tree(self):
        self.write("CMakeLists.txt", PROJECT)
        self.write("scripts/setup", "#!/bin/sh\n").chmod(0o755)
        for name in ("gate", "common.sh"):
            shutil.copy(SCRIPTS / name, self.folder / "scripts")
        self.run_here("git", "init")
        for version in ("first", "second"):
            self.edit(version)
            self.run_here("git", "add", ".")
            self.run_here("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", version)
        self.edit("edited")
        index = (self.folder / ".git/index").read_bytes()

        for arguments, printed in [(["HEAD~", "--strict"], "edited --strict first"), ([], "edited second")]:
            done = self.run_here("scripts/gate", *arguments)
            self.assertEqual((done.returncode, " ".join(done.stdout.split())), (1, printed), done.stderr)
        self.assertEqual((self.folder / ".git/index").read_bytes(), index)
        self.assertEqual(self.run_here("scripts/gate", "no-such-branch").returncode, 2)
