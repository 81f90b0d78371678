#!/usr/bin/env python3
"""Prints each shape's ratio to its fastest peer, from `hetbench run atlas --json` or an export."""

import argparse
import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Case = dict[str, Any]


@dataclass
class Row:
    workload: str
    ours: float
    peer: Case

    @property
    def ratio(self) -> float:
        return float(self.peer["compute_seconds"]) / self.ours


def describe(case: Case) -> str:
    settings = dict(word.split("=") for word in case["dataset"].partition(":")[2].split(",") if "=" in word)
    name = (case["plan"]["experiments"] or [case["algorithm"]])[0]
    count = int(float(settings.get("test", 0)))
    queries = "" if not count else ", one query" if count == 1 else f", {count:,} queries"
    k = f", k={case['params']['k']:,}" if "k" in case["params"] else ""
    return f"{name}: {case['n_rows']:,} x {case['n_cols']:,}{queries}{k}"


def read_cases(path: Path) -> list[Case]:
    document = json.loads(path.read_text())
    return [case for run in document.get("runs", [document]) for case in run["cases"]]


def score(cases: list[Case]) -> tuple[list[Row], list[str]]:
    """The rows, worst first, and why the other shapes have none. A peer counts whatever its error."""
    rows, gaps = [], []
    for ours in (case for case in cases if case["contender"] is None and case["variant"] == "cuda"):
        peers = [
            case
            for case in cases
            if case["contender"] is not None
            and case["problem_id"] == ours["problem_id"]
            and case["compute_seconds"]
        ]
        if ours["status"] != "ok":
            gaps.append(f"{describe(ours)}: hetbench's case is {ours['status']}")
        elif not peers:
            gaps.append(f"{describe(ours)}: no peer has a time")
        else:
            fastest = min(peers, key=lambda peer: peer["compute_seconds"])
            disturbed = " (disturbed)" if ours.get("disturbed") or fastest.get("disturbed") else ""
            rows.append(Row(describe(ours) + disturbed, ours["compute_seconds"], fastest))
    return sorted(rows, key=lambda row: row.ratio), gaps


def milliseconds(seconds: float) -> str:
    return f"{float(f'{1000 * seconds:.3g}'):,g} ms"


def table(rows: list[Row]) -> str:
    lines = ["| Workload | hetbench | Fastest peer | Its error | Ratio |", "|---|---:|---:|---:|---:|"]
    for row in rows:
        error = row.peer["status"] if row.peer["error"] is None else f"{row.peer['error']:.1g}"
        peer = f"{row.peer['variant']} {milliseconds(row.peer['compute_seconds'])}"
        workload = row.workload.replace("|", "\\|")
        lines.append(f"| {workload} | {milliseconds(row.ours)} | {peer} | {error} | {row.ratio:.3g} |")
    mean = statistics.geometric_mean(row.ratio for row in rows)
    behind = sum(row.ratio < 1 for row in rows)
    return "\n".join([*lines, "", f"Geometric mean {mean:.3g}; behind on {behind} of {len(rows)} shapes."])


def figure(rows: list[Row]) -> bytes:
    """The labels reach gnuplot as data, never as commands."""
    data = "".join(f"{row.ratio}\t{' '.join(row.workload.split())}\n" for row in rows)
    script = Path(__file__).with_name("ratios.gp")
    command = ["gnuplot", "-e", f"count = {len(rows)}", str(script)]
    return subprocess.run(command, input=data.encode(), stdout=subprocess.PIPE, check=True).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN.json")
    parser.add_argument("--figure", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    try:
        rows, gaps = score([case for path in options.runs for case in read_cases(path)])
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        parser.error(f"cannot read the output of `hetbench run --json` or `export`: {error!r}")
    if rows:
        print(table(rows))
        if options.figure:
            options.figure.write_bytes(figure(rows))
    for gap in gaps if rows or gaps else ["The runs have no case of the cuda variant."]:
        print(gap, file=sys.stderr)
    return 1 if gaps or not rows else 0


if __name__ == "__main__":
    sys.exit(main())
