"""Results of two machines: compare, report, export and import."""

import json
import re
import subprocess
from pathlib import Path

from support import PATIENCE, RELEASED_H200, Case, read_export

COMPARE_PY = Path("/usr/share/benchmark/compare.py")
SMALL = ["run", "--algo", "kmeans", "--data", "iris", "--variant", "single,openmp", "--threads", "1"]


class Compare(Case):
    def run_one_of_the_gpu_hosts_problems(self):
        cases = read_export(RELEASED_H200)["runs"][0]["cases"]
        theirs = [case for case in cases if case["variant"] == "single" and case["status"] == "ok"]
        case = min(theirs, key=lambda case: case["seconds"])
        params = [word for item in case["params"].items() for word in ("--param", "{}={}".format(*item))]
        problem = ["--algo", case["algorithm"], "--data", case["dataset"], "--rows", case["n_rows"], *params]
        self.hetbench("run", *problem, "--variant", "single", "--reps", "1", "--db", "cpu.db", "--tag", "cpu")
        return case

    def test_a_gpu_host_and_this_machine_go_into_one_database_and_one_report(self):
        theirs = self.run_one_of_the_gpu_hosts_problems()
        self.write("cpu.json", self.hetbench("export", "--db", "cpu.db")[0])
        counts = self.document("import", RELEASED_H200, "cpu.json", "cpu.db")
        self.assertEqual((counts["runs_added"], counts["cases_known"]), (2, 1))

        self.write("both.json", self.hetbench("export")[0])
        self.hetbench("import", "both.json", "--db", "copy.db")
        view = self.hetbench("export", "--format", "csv")[0]
        self.assertEqual(view.count("\n"), 1 + counts["cases_added"])
        self.assertEqual(self.hetbench("export", "--format", "csv", "--db", "copy.db")[0], view)

        one_run = self.hetbench("export", "--format", "csv", "--db", "cpu.db")[0]
        self.assertEqual(self.hetbench("export", "--format", "csv", "--run", "cpu.json")[0], one_run)

        comparison = self.document("compare", theirs["run_id"], "tag:cpu")
        self.assertEqual(self.document("compare", RELEASED_H200, "cpu.db", "--db", "none"), comparison)
        (pair,) = comparison["matched"]
        self.assertEqual(pair["a"]["problem_id"], theirs["problem_id"])
        self.assertAlmostEqual(pair["time"]["ratio"], pair["b"]["seconds"] / pair["a"]["seconds"])
        self.assertEqual(comparison["fastest"][0]["a"]["variant"], "cuda")
        self.assertIn("build_id", [item["name"] for item in comparison["differences"]["software"]])
        self.assertIn("B lacks this variant", self.hetbench("compare", theirs["run_id"], "cpu.json")[0])

        for choice in (["--all"], ["--run", theirs["run_id"], "--run", "tag:cpu"]):
            report = self.document("report", *choice, "--out", "report")
            self.assertEqual(len(report["run_ids"]), 2)
            (figure,) = report["figures"]
            self.assertEqual(
                (self.folder / "report" / f"{figure['name']}.svg").read_text().count(">single · "), 2
            )

    def test_google_benchmarks_compare_reads_two_exports(self):
        if not COMPARE_PY.exists():
            self.skipTest("libbenchmark-tools is not installed")
        medians = []
        for name, failing in (("old", []), ("new", ["--contender", "broken=false"])):
            cases = self.document(*SMALL, "--reps", "3", *failing, status=3 if failing else 0)["cases"]
            medians.append([case["seconds"] for case in cases[:2]])
            output, errors = self.hetbench("export", "--format", "gbench")
            self.assertEqual("left out" in errors, bool(failing))
            self.assertNotIn("broken", output)
            self.write(f"{name}.json", output)
        command = [
            "/usr/bin/python3",
            "-B",
            COMPARE_PY,
            "-d",
            "diff.json",
            "benchmarks",
            "old.json",
            "new.json",
        ]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, timeout=PATIENCE)
        rows = json.loads((self.folder / "diff.json").read_text())
        self.assertEqual([len(row["measurements"]) for row in rows], [3, 1, 3, 1, 1])
        self.assertRegex(rows[0]["name"], r"^kmeans/iris/150x4/[0-9a-f]{8}/single/threads:1$")
        for row, old, new in zip((rows[1], rows[3]), *medians, strict=True):
            self.assertAlmostEqual(row["measurements"][0]["time"], new / old - 1)

    def test_a_value_without_an_interval_has_no_bar(self):
        self.hetbench(*SMALL, "--reps", "1", "--cpu-watts", "10", "--out", "report")
        figure = self.folder / "report" / "kmeans-iris-energy"

        def drawn():
            subprocess.run(["gnuplot", f"{figure.name}.gp"], cwd=figure.parent, check=True, timeout=PATIENCE)
            return figure.with_suffix(".svg").read_text()

        without_ends, data = drawn(), figure.with_suffix(".dat")
        text, count = re.subn(r"(\S+) nan nan", r"\1 \1 \1", data.read_text())
        data.write_text(text)
        self.assertEqual((count, drawn()), (2, without_ends))

    def test_what_names_no_run_is_refused(self):
        self.hetbench(*SMALL, "--reps", "1")
        self.refused("an argument is missing", "compare", "latest")
        self.refused('no run "tag:x"', "compare", "latest", "tag:x")
        self.refused("absent.db", "compare", "absent.db", "latest")
        self.write("empty.json", '{"format_version": 1, "runs": []}')
        self.refused("empty.json holds no runs", "compare", "empty.json", "latest")
        self.refused("other.json is not from", "import", self.write("other.json", '{"rows": []}'))
        self.refused("the same run", "report", "--run", "latest", "--run", "hetbench.db", "--out", "report")
        self.refused("either --all or --run", "report", "--run", "latest", "--all", "--out", "report")
