"""Programs that use hetbench.h, started alone."""

import json
import subprocess
from pathlib import Path

import numpy
import support

KERNELS = str(Path(support.PROGRAM).parent / "tests/kernels")


class Alone(support.Case):
    def kernels(self, names: str, *arguments: str, status: int = 0, **variables: str) -> tuple[str, str]:
        environment = {**self.environment, "KERNELS": names, "BENCHMARK_MIN_TIME": "0.01", **variables}
        ended = subprocess.run(
            [KERNELS, *arguments], env=environment, capture_output=True, text=True, check=False
        )
        self.assertEqual(ended.returncode, status, ended.stderr)
        return ended.stdout, ended.stderr

    def entries(self, names: str, *arguments: str, status: int = 0, **variables: str) -> list[dict]:
        output = self.kernels(names, "--benchmark_format=json", *arguments, status=status, **variables)[0]
        entries = json.loads(output)["benchmarks"]
        return [
            {**entry, **json.loads(entry.get("label", " hetbench:{}").partition(" hetbench:")[2])}
            for entry in entries
        ]

    def test_google_benchmark_chooses_the_iterations_and_reads_its_flags(self) -> None:
        entries = self.entries("empty squares", "--benchmark_filter=empty", "--benchmark_repetitions=2")
        self.assertEqual({entry["run_name"] for entry in entries}, {"empty/manual_time"})
        self.assertEqual(
            [entry["run_type"] for entry in entries[:3]], ["iteration", "iteration", "aggregate"]
        )
        self.assertGreater(entries[0]["iterations"], 1000)

    def test_parameters_come_from_the_command_line_before_the_environment(self) -> None:
        text = 'a "b" hetbench:\\'
        variables = {"HETBENCH_PARAM_n": "5", "HETBENCH_PARAM_block": "-2k"}
        [entry] = self.entries("tuned", "n=1e3", f"--mode={text}", **variables)
        self.assertEqual(entry["params"], [["block", -2000], ["mode", text], ["n", 1000]])
        self.assertAlmostEqual(entry["bytes_per_second"] * entry["real_time"] * 1e-9, 8000, delta=0.01)
        table = self.kernels("tuned", "n=7")[0]
        self.assertIn("block=1 n=7", table)
        self.assertNotIn("answer", table)

        self.assertIn("no benchmark reads the parameter m=3", self.kernels("tuned", "m=3", status=2)[1])
        self.assertIn("'fast' is neither", self.kernels("tuned", "fast", status=2)[1])
        self.assertIn("the parameter n: ", self.entries("tuned", "n=many", status=1)[0]["error_message"])

    def test_a_stream_is_timed_by_its_events_with_a_cold_cache(self) -> None:
        [entry] = self.entries("on_gpu")
        self.assertAlmostEqual(entry["real_time"], 50e3, delta=1)
        self.assertEqual(
            [(name, round(1e6 * time, 2)) for name, time in entry["phases"]], [("long", 40), ("cached", 10)]
        )
        self.assertEqual(entry["gpu"], "GPU-00112233-4455-6677-8899-aabbccddeeff")

    def test_answers_are_fetched_from_the_gpu_and_saved_whole(self) -> None:
        path = self.folder / "answer.npy"
        self.kernels("on_gpu", HETBENCH_ANSWER=str(path))
        self.assertEqual(numpy.load(path).tolist(), [1, -2, 3])
        self.kernels("squares", "n=100k", HETBENCH_ANSWER=str(path))
        self.assertTrue((numpy.load(path) == (numpy.arange(100_000) % 100) ** 2).all())

    def test_a_failure_costs_only_its_benchmark(self) -> None:
        entries = self.entries(
            "empty squares gpu_fault breaks gives_up", "--benchmark_repetitions=3", status=1, FAULT="nan"
        )
        self.assertEqual(
            {entry["run_name"].partition("/")[0]: entry.get("error_message") for entry in entries},
            {
                "empty": None,
                "squares": "values[999] is NaN or infinite",
                "gpu_fault": "CUDA: an illegal memory access was encountered",
                "breaks": "the benchmark returned before hetbench_next gave false",
                "gives_up": 'no "input"',
            },
        )
