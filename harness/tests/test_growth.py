"""What commands cost on large results, and what a process costs before it does anything.

CPU time and memory, unlike the clock, hardly depend on the tests that run beside these.
"""

import json
import os
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import PROGRAM, Case

RELEASED = Path(__file__).resolve().parent / "released"
MEGABYTE = 1000  # in ru_maxrss's unit
RUNS = int(os.environ.get("RUNS", 200))


def released_run() -> Any:
    return json.loads((RELEASED / "version-1.json").read_text())["runs"][0]


def run_of(cases: int, run_id: str) -> Iterator[str]:
    """A sweep of k over two variants, as JSON. In pieces, since a child inherits our peak memory."""
    run = released_run()
    models = [case for case in run.pop("cases") if case["variant"] in ("single", "openmp")][:2]
    yield json.dumps({**run, "run_id": run_id})[:-1] + ', "cases": ['
    for index in range(cases):
        case = models[index % 2]
        case["params"]["k"] = 2 + index // 2
        yield "," * (index > 0) + json.dumps(
            {**case, "case_id": index + 1, "problem_id": f"{index // 2:016x}"}
        )
    yield "]}"


class Growth(Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment["PATH"] = str(self.scratch)  # leaves out gnuplot

    def usage(self, *arguments: str, status: int = 0) -> resource.struct_rusage:
        with open(self.folder / "output", "w") as output:
            command = [PROGRAM, *arguments]
            process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=output)
        _, ended, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ended)
        self.assertEqual(process.returncode, status)
        print(f"{arguments[0]}: {usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss / MEGABYTE:.0f} MB")
        return usage

    def test_a_cpu_case_takes_under_40_megabytes(self) -> None:
        fit = self.usage("fit", "kmeans", "--data=iris", "--variant=single", "--out=out")
        self.assertLess(fit.ru_maxrss, 40 * MEGABYTE)

    def test_two_thousand_cases_take_under_two_seconds(self) -> None:
        with open(self.folder / "runs.json", "w") as file:
            file.write('{"format_version": 1, "runs": [')
            for name in "ab":
                file.writelines(run_of(2000, name))
                file.write("]}" if name == "b" else ",")
        self.hetbench("import", "runs.json")
        ks = ",".join(map(str, range(1, 1001)))
        sweep = [
            "run",
            "--algo=kmeans",
            "--data=digits",
            "--variant=single,openmp",
            f"--param=k={ks}",
            "--budget=0",
        ]
        for command in ["compare", "a", "b"], ["report", "--run=b", "--out=report"], sweep:
            with self.subTest(command[0]):
                usage = self.usage(*command, status=4 * (command is sweep))
                self.assertLess(usage.ru_utime + usage.ru_stime, 2)

    def test_export_and_import_hold_one_run_at_a_time(self) -> None:
        text = json.dumps({**released_run(), "run_id": "RUN-ID"})
        with open(self.folder / "runs.json", "w") as file:
            file.write('{"format_version": 1, "runs": [')
            file.writelines("," * (index > 0) + text.replace("RUN-ID", str(index)) for index in range(RUNS))
            file.write("]}")
        for command in ["import", "runs.json"], ["export"]:
            with self.subTest(command[0]):
                self.assertLess(self.usage(*command).ru_maxrss, 60 * MEGABYTE)
        self.assertEqual(self.query("SELECT count(*) FROM runs"), [(RUNS,)])
        self.assertGreater((self.folder / "output").stat().st_size, RUNS * len(text))
