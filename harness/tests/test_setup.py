"""scripts/run on a bare machine, whose package manager and CMake are stand-ins."""

import shutil
import subprocess
from pathlib import Path

import support

PACKAGES = """
build generator ninja-build ninja
run program:gnuplot gnuplot-nox gnuplot
run program:curl curl curl
"""

# A package holds one program, named by its first word. Like the real one, apt-get installs all or nothing.
STAND_INS = {
    "sudo": '[ "$1" = -n ] || exec "$@"',
    "apt-cache": 'for word; do case " $KNOWN " in *" $word "*) echo "Package: $word" ;; esac; done',
    "apt-get": """
        case "$*" in *update) exit ;; esac
        until [ "$1" = --no-install-recommends ]; do shift; done; shift
        for word; do case " $KNOWN " in *" $word "*) ;; *) exit 100 ;; esac; done
        for word; do ln -s sudo "bin/${word%-*}"; done""",
    "cmake": 'echo "generator: $CMAKE_GENERATOR"',
}


class BareMachine(support.Case):
    def run_script(self, known, status):
        shutil.copytree(Path(__file__).resolve().parents[2] / "scripts", self.folder / "scripts")
        self.write("scripts/packages", PACKAGES)
        for name in ["bin", "build"]:
            (self.folder / name).mkdir()
        for name in ["bash", "dirname", "env", "ln", "nproc", "realpath", "sed", "sort"]:
            (self.folder / "bin" / name).symlink_to(shutil.which(name))
        for name, text in STAND_INS.items():
            self.write(f"bin/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)
        self.write("build/hetbench", "#!/bin/sh\n").chmod(0o755)
        ended = subprocess.run(
            ["scripts/run"],
            cwd=self.folder,
            env={"PATH": str(self.folder / "bin"), "KNOWN": known},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(ended.returncode, status, ended.stderr)
        return ended.stderr

    def test_the_first_build_uses_the_ninja_that_was_just_installed(self):
        self.assertIn("generator: Ninja", self.run_script("ninja-build gnuplot-nox curl", 0))

    def test_it_goes_on_without_an_optional_package_that_apt_lacks(self):
        self.assertIn("Going on without gnuplot-nox.", self.run_script("ninja-build curl", 0))

    def test_it_names_an_essential_package_that_apt_lacks(self):
        self.assertIn("Cannot go on without ninja-build.", self.run_script("curl", 3))
