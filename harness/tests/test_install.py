"""What `cmake --install` leaves, after it has been moved."""

import re
import subprocess
import sys
from pathlib import Path

import support

COMPLETE = """
. "$1"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_hetbench "$1" "${COMP_WORDS[-1]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""


class Installed(support.Case):
    def setUp(self):
        super().setUp()
        build = Path(support.PROGRAM).parent
        install = ["cmake", "--install", build, "--prefix", self.folder / "first"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        self.prefix = (self.folder / "first").rename(self.folder / "moved here")
        self.program = [self.prefix / "bin/hetbench"]

    def offers(self, *words):
        script = self.prefix / "share/bash-completion/completions/hetbench"
        command = ["bash", "-c", COMPLETE, "-", script, *self.program, *words]
        return set(subprocess.check_output(command, cwd=self.folder, text=True).split())

    def test_the_manual_and_the_completion_have_every_command_and_option(self):
        manual = (self.prefix / "share/man/man1/hetbench.1").read_text().replace("\\-", "-")
        sections = dict(re.findall(r"^\.SS (\w+)\n(.*?)(?=^\.S[SH])", manual, re.MULTILINE | re.DOTALL))
        commands = set(re.findall(r"^  (\w+) ", self.hetbench("--help")[0], re.MULTILINE))
        self.assertLessEqual({"run", "gate", "compare"}, commands)
        self.assertEqual(set(sections), commands)
        self.assertEqual(self.offers(""), commands | {"--help", "--version"})
        for command in commands:
            options = set(re.findall(r"\[(--[a-z-]+)", self.hetbench(command, "--usage")[0]))
            self.assertEqual(self.offers(command, "--"), options)
            described = re.findall(r"^\.TP\n\\fB(--[a-z-]+)", sections[command], re.MULTILINE)
            self.assertEqual(set(described), options - {"--help", "--usage"})

        self.write("mine.csv", "")
        for words, expected in [
            (["fit", "k"], {"kmeans", "knn"}),
            (["run", "--reps", "3", "q"], {"quick"}),
            (["run", "--variant", "single,openm"], {"single,openmp"}),
            (["run", "--normalize", "=", "m"], {"minmax"}),
            (["fit", "--out", "m"], {"moved", "here"}),
            (["gate", "--calibrate", "c"], {"ci"}),
            (["data", "s"], {"save"}),
            (["data", "get", "mn"], {"mnist"}),
            (["data", "info", "mi"], {"mine.csv"}),
        ]:
            self.assertEqual(self.offers(*words), expected, words)

    def test_a_suite_finds_the_peers(self):
        self.assertTrue((self.prefix / "share/hetbench/peers/protocol.py").is_file())
        probe = self.write("probe.py", "import sys; open(sys.argv[1]); sys.exit('found ' + sys.argv[1])")
        self.write("s.ini", f"[a]\ncontender = peer={sys.executable} {probe} {{peers}}/faiss_peer.py")
        run = self.document("run", "s.ini", "--algo", "knn", "--data", "iris", "--variant", "peer", status=3)
        self.assertIn(f"found {self.prefix}/bin/../share/hetbench/peers/", run["cases"][0]["reason"])

    def test_the_program_alone_lists_suites_that_name_the_peers(self):
        (self.prefix / "share/hetbench/peers").rename(self.folder / "elsewhere")
        self.assertIn("headline", [suite["name"] for suite in self.document("list")["suites"]])
