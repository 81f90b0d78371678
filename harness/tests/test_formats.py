"""Programs that hold several benchmarks: `format = gbench`, `nvbench` and `hetbench`."""

import json
import sys
from pathlib import Path

import support

KERNELS = Path(support.PROGRAM).parent / "tests/kernels"
GOOGLE = Path(support.PROGRAM).parent / "tests/google_benchmarks"
STEADY = "steady<char (*)[2]>"

# Writes what nvbench writes for `--json FILE`, and counts its starts.
NVBENCH = """
import json, sys
open("starts", "a").write(".")
def value(name, kind, text):
    return [{"name": name, "type": kind, "value": text}]
states = [
    {"name": f"Device=0 N={n}", "device": 0, "axis_values": value("N", "int64", str(n)), "is_skipped": False,
     "summaries": [{"tag": "nv/cold/time/gpu/mean", "data": value("value", "float64", f"{n}e-06")}]}
    for n in (1, 2, 4)
]
states.append({"name": "N=8", "axis_values": value("N", "int64", "8"), "is_skipped": True})
report = {"meta": {}, "devices": [{"id": 0, "name": "A100"}]}
report["benchmarks"] = [{"name": "copy", "states": states}]
if "--json" in sys.argv:
    json.dump(report, open(sys.argv[sys.argv.index("--json") + 1], "w"))
"""


class Formats(support.Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment["BENCHMARK_MIN_TIME"] = "0.002"

    def measure(self, suite: str, *options: str, status: int = 0) -> list[dict]:
        self.write("s.ini", f"[s]\nreps = 2\n{suite}")
        return self.document("run", "s.ini", "--no-ceilings", *options, status=status)["cases"]

    def gate(self, suite: str, old: str, new: str, status: int) -> dict[str, dict]:
        """Each side's `start` script runs its command."""
        for side, command in {"old": old, "new": new}.items():
            self.write(f"{side}/start", f'exec env {command} "$@"')
            self.write(f"{side}/s.ini", f"[s]\n{suite}")
        cases = self.document(
            "gate", "new/s.ini", "--baseline-dir", "old", "--threshold", "3%", status=status
        )["cases"]
        return {case["algorithm"]: case for case in cases}


class GoogleBenchmark(Formats):
    def test_each_benchmark_is_a_case_and_a_failure_costs_only_its_own(self) -> None:
        noisy = f"sh -c 'echo banner; exec {GOOGLE}'"
        cases = self.measure(f"format = gbench\nprogram = g={noisy}", status=3)
        self.assertEqual(
            [(case["algorithm"], case["params"], case["status"]) for case in cases],
            [
                (STEADY, {"size": 8}, "ok"),
                (STEADY, {"size": 80}, "ok"),
                ("refuses", {}, "failed"),
                ("crashes", {}, "failed"),
            ],
        )
        self.assertAlmostEqual(cases[1]["seconds"], 80e-6)
        self.assertEqual(cases[2]["reason"], "no input file")
        self.assertIn("signal 6", cases[3]["reason"])
        self.assertEqual(self.query("SELECT DISTINCT verified FROM measurements"), [(0,)])
        self.assertEqual(self.query("SELECT DISTINCT value FROM metrics WHERE name = 'score'"), [(7,)])

    def test_the_command_s_own_flags_choose_the_benchmarks(self) -> None:
        flags = "--benchmark_filter=steady --benchmark_repetitions=3 --benchmark_out=mine.json"
        cases = self.measure(
            f"format = gbench\nprogram = a={GOOGLE} {flags}\nprogram = b=env SLOWER=1 {GOOGLE} {flags}"
        )
        self.assertEqual(
            [round(case["speedup"], 3) for case in cases if case["variant"] == "b"], [0.667, 0.667]
        )
        self.assertEqual([case["processes"] for case in cases], [2] * 4)

    def test_a_program_without_benchmarks_fails_with_the_reason(self) -> None:
        cases = self.measure("format = gbench\nprogram = a=true\nprogram = b=./missing", status=3)
        self.assertIn("lists no benchmarks", cases[0]["reason"])
        self.assertIn("missing", cases[1]["reason"])
        self.refused("the times are in the program's report", "run", "s.ini", "--time", "(.)")

    def test_the_gate_sees_a_slowdown_and_leaves_counters_alone(self) -> None:
        suite = "format = gbench\nprogram = g=sh start --benchmark_filter=:80"
        self.assertEqual(
            self.gate(suite, f"{GOOGLE}", f"SLOWER=1 {GOOGLE}", 1)[STEADY]["verdict"], "regression"
        )
        self.assertEqual(self.gate(suite, f"SLOWER=1 {GOOGLE}", f"{GOOGLE}", 0)[STEADY]["verdict"], "pass")


class Nvbench(Formats):
    def test_one_process_gives_every_state_a_sample(self) -> None:
        self.write("fake.py", NVBENCH)
        cases = self.measure(f"format = nvbench\nprogram = n={sys.executable} fake.py --json stdout")
        self.assertEqual(
            [(case["params"]["N"], case["status"], case["seconds"]) for case in cases],
            [(1, "ok", 1e-6), (2, "ok", 2e-6), (4, "ok", 4e-6), (8, "skipped", None)],
        )
        self.assertEqual((self.folder / "starts").read_text(), "....")  # a listing, a warm-up and two samples

        [case] = self.measure(f"format = nvbench\nprogram = n={sys.executable} fake.py", status=3)
        self.assertIn("--json stdout", case["reason"])


def kernels(names: str, variables: str = "") -> str:
    return f"env KERNELS={names} {variables} {KERNELS}"


class Header(Formats):
    def test_a_list_multiplies_only_the_kernels_that_read_it(self) -> None:
        self.write(
            "s.ini",
            f"[s]\nformat = hetbench\nreps = 1\nprogram = plain={kernels('squares')}\n"
            f"program = tuned={kernels('tuned')}\nparam = n=10, 2k\nparam = block=4, 8\nparam = blokc=1",
        )
        output, errors = self.hetbench("run", "s.ini", "--no-ceilings", "--json", "--out", "report")
        self.assertIn("no benchmark reads the parameter blokc", errors)
        cases = json.loads(output)["cases"]
        self.assertCountEqual(
            [(case["algorithm"], case["variant"], case["params"]) for case in cases],
            [("squares", "plain", {"n": n}) for n in (10, 2000)]
            + [
                ("squares", "tuned", {"n": n, "block": block, "mode": "plain"})
                for n in (10, 2000)
                for block in (4, 8)
            ],
        )
        self.assertEqual(len({case["problem_id"] for case in cases}), 2)
        self.assertTrue(all(case["verified"] for case in cases))

    def test_one_wrong_value_among_many_is_seen(self) -> None:
        programs = "".join(
            f"program = {fault}={kernels('squares', f'FAULT={fault}')}\n"
            for fault in ["none", "rounding", "value", "integer", "nan"]
        )
        cases = self.measure(f"format = hetbench\nparam = n=100k\n{programs}", status=1)
        self.assertEqual([case["status"] for case in cases], ["ok", "ok", "wrong", "wrong", "wrong"])
        self.assertIn("number 100000 is", cases[2]["reason"])
        self.assertIn("values[99999] is NaN", cases[4]["reason"])

        [case] = self.document("run", "s.ini", "--no-ceilings", "--variant", "value", status=1)["cases"]
        self.assertEqual(case["status"], "wrong")

    def test_a_crash_or_a_hang_costs_one_benchmark(self) -> None:
        cases = self.measure(
            f"format = hetbench\ntimeout = 2\nprogram = k={kernels('empty,gives_up,crashes,hangs')}", status=3
        )
        self.assertEqual([case["status"] for case in cases], ["ok", "failed", "failed", "timeout"])
        self.assertEqual((cases[0]["verified"], cases[1]["reason"]), (0, 'no "input"'))

    def test_a_kernel_has_its_phases_its_own_joules_and_a_share_of_the_ceilings(self) -> None:
        self.write(
            "s.ini", f"[s]\nformat = hetbench\nreps = 2\ncpu-watts = 100\nprogram = k={kernels('on_gpu')}"
        )
        run = self.document("run", "s.ini", "--out", "report")
        [case] = run["cases"]
        self.assertEqual(
            [(phase["name"], round(1e6 * phase["seconds"], 1)) for phase in case["phases"]],
            [("long", 40), ("cached", 10)],
        )
        self.assertAlmostEqual(case["joules"], 100 * 50e-6)
        peaks = run["hosts"][0]["ceilings"]["cpu"]
        share = max(1e6 / peaks["float32"], 2e6 / peaks["memory"]) / 50e-6
        self.assertAlmostEqual(case["summary"]["ceiling_share"] / share, 1, places=4)
        self.assertIn("whole run", (self.folder / "report/index.html").read_text())

    def test_a_meter_s_joules_leave_out_the_pauses(self) -> None:
        self.write("tmp/class/name", "")
        self.write("tmp/class/hwmon/name", "")
        self.write("tmp/class/hwmon/hwmon0/name", "board\n")
        self.write("tmp/class/hwmon/hwmon0/power1_input", "20000000\n")
        [case] = self.measure(f"format = hetbench\npower-sensor = board\nprogram = k={kernels('paused')}")
        self.assertGreater(
            case["joules"], 0.9 * 20 * 1e-3
        )  # each run spins for a millisecond, and pauses for four
        self.assertLess(case["joules"], 20 * 4e-3)

    def test_the_gate_sees_five_percent_a_new_kernel_and_another_answer(self) -> None:
        suite = "format = hetbench\nprogram = k=sh start"
        old = f"KERNELS=on_gpu,squares {KERNELS}"
        cases = self.gate(suite, old, f"KERNELS=on_gpu,squares,empty SLOWER=1 FAULT=value {KERNELS}", 1)
        self.assertEqual(
            {name: case["verdict"] for name, case in cases.items()},
            {"on_gpu": "regression", "squares": "wrong", "empty": "new"},
        )

    def test_a_run_resumes_and_has_a_history(self) -> None:
        cases = self.measure(
            f"format = hetbench\nparam = seconds=1e-4\nprogram = k={kernels('on_gpu')}",
            "--budget",
            "0",
            status=4,
        )
        self.assertEqual([case["status"] for case in cases], ["pending"])
        [case] = self.document("run", "--resume", "latest")["cases"]
        self.assertAlmostEqual(case["seconds"], 125e-6)
        self.assertIn("on_gpu", self.hetbench("history", "s.ini")[0])
