"""What release 0.1.0 printed for its stored runs, which every later build must still print.

A later build may add fields, columns and text, and may widen an interval. Null, absent and [] count alike.
The golden files never change. `HETBENCH=RELEASE python3 test_golden.py` made them.
"""

import csv
import io
import json
import lzma
import math
import re
import shutil
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import RELEASED_H200, Case, read_export

HERE = Path(__file__).resolve().parent
RELEASED = HERE / "released"
FIXTURE = RELEASED / "version-1.db"
FIXTURE_RUN = "20261225-153224-8b67268e0c"
ROUNDING = 1e-12

# An interval in prose, as in "1.64× (1.06–1.70×, between processes)". The JSON holds its ends to account.
INTERVAL = re.compile(r" ?\((?:[^()]*(?:process|range)[^()]*|[\d.]+–[\d.]+\S*|one sample)\)")


def differences(found: Any, golden: Any, where: str = "", field: str = "") -> Iterator[str]:
    """What `found` has lost or changed."""
    if isinstance(golden, dict) and isinstance(found or {}, dict):
        for name, value in golden.items():
            yield from differences((found or {}).get(name), value, f"{where}.{name}", name)
    elif isinstance(golden, list) and isinstance(found, list) and golden and len(found) == len(golden):
        for index, (new, old) in enumerate(zip(found, golden, strict=True)):
            yield from differences(new, old, f"{where}[{index}]", field)
    elif not holds(found, golden, field):
        yield f"{where} is {found!r:.200}, and was {golden!r:.200}"


def holds(found: Any, golden: Any, field: str) -> bool:
    if golden is None or golden == []:
        return True
    end = field.rpartition("_")[2]
    if isinstance(golden, int | float) and isinstance(found, int | float):
        wider = (end == "low" and found < golden) or (end == "high" and found > golden)
        return (
            wider
            or found == golden
            or (isinstance(golden, float) and math.isclose(found, golden, rel_tol=ROUNDING))
        )
    return bool(found == golden)


def number_or_text(cell: str) -> Any:
    return (
        float(cell)
        if re.fullmatch(r"-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)?", cell) and len(cell) < 30
        else cell or None
    )


def facts(markdown: str) -> list[str]:
    """Each line of text, and each table cell with its row and column, in order and without intervals."""
    found: list[str] = []
    header: list[str] = []
    for line in INTERVAL.sub("", markdown).splitlines():
        cells = line.strip("| ").split(" | ") if line.startswith("|") else []
        if not cells or not header:
            header = cells
            found += [line] * bool(line and not cells)
        elif not line.startswith("|---"):
            named = zip(header, cells, strict=False)
            found += [
                f"{name}: {cell.strip()}" for name, cell in named if cell.strip() and "interval" not in name
            ]
    return found


def lost_facts(found: list[str], golden: list[str]) -> Iterator[str]:
    """Each golden fact must follow the one before it, with any words added to it."""
    at = 0
    for fact in golden:
        wanted = words(fact)
        match = next((i for i in range(at, len(found)) if is_within(wanted, words(found[i]))), None)
        if match is None:
            yield fact
        else:
            at = match + 1


def words(text: str) -> list[str]:
    return [word.strip(".,;:()") for word in text.split()]


def is_within(wanted: list[str], available: list[str]) -> bool:
    rest = iter(available)
    return all(word in rest for word in wanted)


class Golden(Case):
    making = False

    def setUp(self) -> None:
        super().setUp()
        shutil.copyfile(FIXTURE, self.folder / "fixture.db")
        self.environment["PATH"] = str(self.scratch)  # without gnuplot, a report is quick

    def golden(self, name: str, found: Any) -> Any:
        path = RELEASED / f"{name}.json.xz"
        if self.making:
            path.write_bytes(lzma.compress(json.dumps(found).encode()))
        return json.loads(lzma.decompress(path.read_bytes()))

    def assert_holds(self, found: Any, golden: Any) -> None:
        self.assertEqual(list(differences(found, golden))[:20], [])

    def assert_golden(self, name: str, found: Any) -> None:
        self.assert_holds(found, self.golden(name, found))

    def assert_report(self, name: str, *run: str) -> None:
        report = self.document("report", *run, "--out=report", *["--identifiers"] * (not self.making))
        text = facts((self.folder / "report/summary.md").read_text())
        figures = {figure["name"]: figure["caption"] for figure in report["figures"]}
        document = {**report, "figures": figures}
        golden = self.golden(name, {"json": document, "markdown": text})
        self.assert_holds(document, golden["json"])
        self.assertEqual(list(lost_facts(text, golden["markdown"]))[:20], [])

    def table(self, *source: str) -> list[dict[str, Any]]:
        rows = csv.DictReader(io.StringIO(self.hetbench("export", "--format=csv", *source)[0]))
        return [{name: number_or_text(cell) for name, cell in row.items()} for row in rows]

    def test_the_reference_is_exported_as_it_was(self) -> None:
        """The reference is itself the release's export."""
        self.hetbench("import", RELEASED_H200)
        self.assert_holds(self.document("export"), read_export(RELEASED_H200))
        self.assert_golden("csv", {"reference": self.table(), "fixture": self.table("--db=fixture.db")})

    def test_the_export_for_google_benchmark(self) -> None:
        exported = self.hetbench("export", "--format=gbench", "--db=fixture.db", f"--run={FIXTURE_RUN}")[0]
        self.assert_golden("gbench", json.loads(exported))

    def test_compare(self) -> None:
        """Against a copy whose cases each took another time, and against a run that shares no problem."""
        (run,) = read_export(RELEASED_H200)["runs"]
        run["run_id"] = run["run_id"][:-4] + "0000"
        for case in run["cases"]:
            for timing in case["timings"]:
                timing["seconds"] *= 1 + case["case_id"] % 5 / 8
        self.write("slower.json", json.dumps({"format_version": 1, "runs": [run]}))
        pairs = {"slower": [RELEASED_H200, "slower.json"], "unlike": [FIXTURE_RUN, RELEASED_H200]}
        pairs["itself"] = [FIXTURE_RUN, FIXTURE_RUN]
        found = {name: self.document("compare", *runs, "--db=fixture.db") for name, runs in pairs.items()}
        self.assert_golden("compare", found)

    def test_the_claims_and_markdown_of_the_reference(self) -> None:
        self.assert_report("report-reference", f"--run={RELEASED_H200}")

    def test_the_markdown_of_the_fixture(self) -> None:
        self.assert_report("report-fixture", "--db=fixture.db", f"--run={FIXTURE_RUN}")

    def test_the_readme_draws_the_reference_beside_a_newer_run(self) -> None:
        self.hetbench("run", "--algo=kmeans", "--data=iris", "--variant=single", "--reps=1")
        (self.folder / "results").symlink_to(HERE.parents[1] / "results")
        readme = (HERE.parents[1] / "README.md").read_text()
        commands = next(
            line for line in readme.splitlines() if re.match("build/hetbench .*reference/h200", line)
        )
        for command in commands.split("&&"):
            report = self.document(*command.split()[1:])
        self.assertEqual(len(report["claims"]), 14)


class Rules(unittest.TestCase):
    def test_only_additions_and_wider_intervals_pass(self) -> None:
        golden = {"cases": [{"seconds": 2.0, "seconds_low": 1.5, "high": 3.0, "energy": []}]}
        case = {"seconds": 2.0, "seconds_low": 1.0, "high": 4.0, "added": 1}
        self.assertEqual(list(differences({"cases": [case]}, golden)), [])
        for change in {"seconds": 2.1}, {"seconds": None}, {"seconds_low": 1.6}, {"high": 2.9}:
            self.assertEqual(len(list(differences({"cases": [{**case, **change}]}, golden))), 1)
        self.assertTrue(list(differences({"cases": [case, case]}, golden)))

    def test_markdown_may_gain_text_and_lose_none(self) -> None:
        golden = facts("# Run\n\n| variant | time |\n|---|---|\n| single | 2 s |\n")
        wider = "# Run\n\nNew.\n\n| variant | by | time |\n|---|\n| single | bus | 2 s, verified |\n"
        self.assertEqual(list(lost_facts(facts(wider), golden)), [])
        self.assertEqual(list(lost_facts(facts(wider.replace("2 s", "3 s")), golden)), ["time: 2 s"])


if __name__ == "__main__":
    Golden.making = True
    unittest.main()
