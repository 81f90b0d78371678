"""Usage: audit.py EXPECTED BUILD...

Fails if a test of these build folders ran whole in none of them, unless a pattern in the file EXPECTED allows
it. It reads the results.xml that scripts/test has CTest write.
"""

import fnmatch
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

INNER_SKIP = re.compile(r"^\[  SKIPPED \] (\w+)$|\bskipped ['\"](.*)['\"]$", re.MULTILINE)


def defined_tests(build: Path) -> set[str]:
    listed = subprocess.run(["ctest", "--show-only=json-v1"], cwd=build, capture_output=True, check=True)
    return {test["name"] for test in json.loads(listed.stdout)["tests"]}


def skips_by_test(build: Path) -> dict[str, set[str]]:
    """What each test that was started left out. Skipping it whole counts apart from skipping a part."""
    return {
        case.attrib["name"]: {cmocka or unit for cmocka, unit in INNER_SKIP.findall(output_of(case))}
        if case.get("status") in ("run", "fail")
        else {"skipped"}
        for case in ElementTree.parse(build / "results.xml").iter("testcase")
    }


def output_of(case: ElementTree.Element) -> str:
    return case.findtext("system-out", "")


def left_out(attempts: list[set[str]]) -> set[str]:
    """What one step skips and another runs is not left out."""
    if not attempts:
        return {"in no step"}
    started = [skips for skips in attempts if skips != {"skipped"}]
    return set.intersection(*(started or attempts))


def main(expected: Path, builds: list[Path]) -> int:
    patterns = [line for line in expected.read_text().splitlines() if line and not line.startswith("#")]
    steps = [skips_by_test(build) for build in builds]
    tests = sorted(set[str]().union(*map(defined_tests, builds)))
    gaps = [
        f"{test}: {what}"
        for test in tests
        for what in sorted(left_out([step[test] for step in steps if test in step]))
    ]
    unexpected = [gap for gap in gaps if not any(fnmatch.fnmatchcase(gap, pattern) for pattern in patterns)]
    print(f"{len(tests)} tests, with {len(gaps) - len(unexpected)} expected skips.")
    if unexpected:
        print(f"These did not run, and {expected} does not list them:", *unexpected, sep="\n  ")
    return 1 if unexpected else 0


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), [Path(build) for build in sys.argv[2:]]))
