"""CI's audit of the tests that did not run, on small CTest projects."""

import subprocess
import sys
from pathlib import Path

from support import Case

AUDIT = Path(__file__).resolve().parents[2] / ".ci/audit.py"
SKIPPING_MODULE = """
import unittest
class Some(unittest.TestCase):
    def test_runs(self): pass
    def test_skips(self):
        "A docstring moves the verdict to another line."
        self.skipTest("no Faiss")
"""
TESTS = f"""
add_test(whole true)
add_test(forgotten true)
add_test(absent sh -c "exit 77")
set_tests_properties(absent PROPERTIES SKIP_RETURN_CODE 77)
add_test(cmocka sh -c "seq 5000; echo '[  SKIPPED ] wide_vectors'")
add_test(unit {sys.executable} -B -m unittest -v skipping)
"""
GAPS = ["absent: skipped", "cmocka: wide_vectors", "forgotten: in no step", "unit: no Faiss"]


class Audit(Case):
    def step(self, name: str, tests: str, *options: str) -> None:
        self.write(f"{name}/CTestTestfile.cmake", tests)
        self.write(f"{name}/skipping.py", SKIPPING_MODULE)
        keep = ["--output-junit", "results.xml", "--test-output-size-passed", "100000"]
        subprocess.run(["ctest", *keep, *options], cwd=self.folder / name, capture_output=True, check=True)

    def unexpected(self, expected: str, *steps: str) -> list[str]:
        command = [sys.executable, str(AUDIT), str(self.write("expected", expected)), *steps]
        ended = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        gaps = [line.strip() for line in ended.stdout.splitlines()[2:]]
        self.assertEqual((ended.returncode, ended.stderr), (int(bool(gaps)), ""))
        return gaps

    def test_every_kind_of_skip_fails_unless_it_is_listed(self) -> None:
        self.step("one", TESTS, "--exclude-regex", "forgotten")
        self.assertEqual(self.unexpected("", "one"), GAPS)
        self.assertEqual(self.unexpected("# a comment\nabsent: *\nunit: no GPU\n", "one"), GAPS[1:])
        self.assertEqual(self.unexpected("\n".join(GAPS), "one"), [])

    def test_what_another_step_runs_is_not_left_out(self) -> None:
        self.step("one", TESTS, "--exclude-regex", "forgotten")
        self.step("two", "add_test(forgotten true)\nadd_test(cmocka true)")
        self.assertEqual(self.unexpected("", "one", "two"), ["absent: skipped", "unit: no Faiss"])
