#!/usr/bin/env python3
"""Rewrites the manual's tables and figures from the references that a build of hetbench ships.

A table stands between the lines `<!-- table: NAME -->` and `<!-- end -->`.
"""

import argparse
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Case = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
REGION = re.compile(r"(?<=<!-- table: )(.+) -->\n(?s:.*?)(?=<!-- end -->)")
SEARCH = ("kmeans", "knn", "spectral")


def output(*command: object, path: str | None = None) -> str:
    environment = {**os.environ, "PATH": path} if path else None
    return subprocess.check_output([str(word) for word in command], text=True, env=environment)


def markdown(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---", *["---:"] * (len(headings) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def milliseconds(seconds: float | None) -> str:
    return f"{float(f'{1000 * seconds:.3g}'):,g} ms" if seconds else ""


def ratios_in(table: str, workload: str) -> list[str]:
    """The last column, worst first, of those rows of a `ratios` table that start with this pattern."""
    return re.findall(rf"^\| {workload}.* ([\d.]+) \|$", table, re.MULTILINE)


def span(table: str, workload: str) -> str:
    ratios = ratios_in(table, workload)
    return ratios[0] if len(ratios) == 1 else f"{ratios[0]} to {ratios[-1]}"


@functools.cache
def cases_of(hetbench: Path, reference: str) -> list[Case]:
    (run,) = json.loads(output(hetbench, "export", "--run", f"reference:{reference}"))["runs"]
    return list(run["cases"])


def beside_gpu_peers(cases: list[Case]) -> list[Case]:
    contested = {case["problem_id"] for case in cases if case["contender"] is not None and case["device"]}
    return [
        case
        for case in cases
        if case["problem_id"] in contested and (case["variant"] == "cuda" or case["contender"] is not None)
    ]


@dataclass
class Tables:
    hetbench: Path
    scratch: Path
    figures: Path | None  # without it, none is drawn

    def claims(self) -> str:
        report = self.scratch / "report"
        command = [self.hetbench, "report", "--run", "reference:reproduction", "--out", report, "--json"]
        summary = json.loads(output(*command, path=None if self.figures else str(self.scratch)))["summary"]
        if self.figures:
            shutil.copy(report / "claims.svg", self.figures)
        return str(re.findall(r"(?:^\|.*\n)+", Path(summary).read_text(), re.MULTILINE)[0])

    def ratios(self, family: str, reference: str) -> str:
        """The ratios to the fastest peer, of the algorithms of the `search` or of the `others`."""
        cases = beside_gpu_peers(cases_of(self.hetbench, reference))
        run = self.scratch / "run.json"
        chosen = [case for case in cases if (case["algorithm"] in SEARCH) == (family == "search")]
        run.write_text(json.dumps({"cases": chosen}))
        drawn = self.figures and (family, reference) == ("search", "atlas")
        figure = ["--figure", f"{self.figures}/atlas.svg"] if drawn else []
        return output(sys.executable, ROOT / "scripts/atlas/score.py", run, *figure)

    def speed(self) -> str:
        """The README's summary of the `ratios` tables."""
        large = self.ratios("search", "headline")
        rows = [
            ["k-means on large shapes", span(large, "kmeans")],
            ["KNN on large shapes, with thousands of queries", span(large, "knn(?! few queries)")],
            ["KNN on large shapes, with a few queries", span(large, "knn few queries")],
            ["Spectral clustering of a million rows", span(large, "spectral")],
        ]
        for family, name in (("search", "The search"), ("others", "SVM, LDA and Dirichlet")):
            table = self.ratios(family, "atlas")
            (mean,) = re.findall(r"Geometric mean ([\d.]+)", table)
            ratios = ratios_in(table, "")
            rows.append(
                [f"{name} on {len(ratios)} random shapes", f"{mean} (geometric mean), at worst {ratios[0]}"]
            )
        return markdown(["Workload", "Times as fast"], rows)

    def times(self, reference: str) -> str:
        """The cases that `ratios` leaves out."""
        cases = cases_of(self.hetbench, reference)
        shown = {case["case_id"] for case in beside_gpu_peers(cases)}
        rows = [
            [
                case["plan"]["experiments"][0],
                f"{case['algorithm']}, {case['n_rows']:,} x {case['n_cols']:,}",
                f"`{case['variant']}`",
                milliseconds(case["seconds"]),
                milliseconds(case["compute_seconds"] if case["device"] else None),
            ]
            for case in cases
            if case["case_id"] not in shown
        ]
        return markdown(["Experiment", "Problem", "Variant", "`seconds`", "`compute_seconds`"], rows)

    def fill(self, region: re.Match[str]) -> str:
        kind, *arguments = region[1].split()
        return f"{region[1]} -->\n\n{getattr(self, kind)(*arguments)}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hetbench", type=Path, help="the program")
    parser.add_argument("--check", action="store_true", help="only name the pages that are out of date")
    options = parser.parse_args()
    stale = False
    with tempfile.TemporaryDirectory() as scratch:
        figures = None if options.check else ROOT / "docs/figures"
        tables = Tables(options.hetbench.resolve(), Path(scratch), figures)
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
            old = page.read_text(encoding="utf-8")
            new = REGION.sub(tables.fill, old)
            if new != old and options.check:
                print(page.relative_to(ROOT))
                stale = True
            elif new != old:
                page.write_text(new, encoding="utf-8")
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
