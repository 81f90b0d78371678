"""scripts/atlas: the shapes that a seed draws, and the ratios to the fastest peer."""

import json
import subprocess
import sys
import tempfile
import unittest
from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def script(name: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, str(ROOT / "scripts/atlas" / name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def case(problem: str, variant: str, seconds: float | None, status: str = "ok") -> dict[str, object]:
    return {
        "problem_id": problem,
        "algorithm": "knn",
        "dataset": "blobs:rows=1e4,cols=8,test=20",
        "n_rows": 10000,
        "n_cols": 8,
        "params": {"k": 3},
        "plan": {"experiments": [problem]},
        "variant": variant,
        "contender": None if variant == "cuda" else variant,
        "status": status,
        "error": 0.0,
        "compute_seconds": seconds,
    }


class Atlas(unittest.TestCase):
    def score(self, *cases: dict[str, object]) -> tuple[subprocess.CompletedProcess[str], str]:
        with tempfile.TemporaryDirectory() as folder:
            run, figure = Path(folder, "run.json"), Path(folder, "ratios.svg")
            run.write_text(json.dumps({"cases": cases}))
            result = script("score.py", run, "--figure", figure)
            return result, figure.read_text() if figure.exists() else ""

    def test_the_built_in_suite_is_what_seed_1_draws(self) -> None:
        self.assertEqual(script("draw.py", 1).stdout, (ROOT / "harness/suites/atlas.ini").read_text())

    def test_every_seed_spans_the_widths(self) -> None:
        for seed in (2, 3):
            suite = ConfigParser(strict=False, interpolation=None)
            suite.read_string("[DEFAULT]\n" + script("draw.py", seed).stdout)
            data = [suite[name]["data"] for name in suite.sections() if name.startswith("knn")]
            widths = [int(text.partition("cols=")[2].partition(",")[0]) for text in data]
            self.assertLessEqual(min(widths), 4)
            self.assertGreaterEqual(max(widths), 2400)

    def test_the_fastest_peer_counts_even_if_it_is_wrong(self) -> None:
        label = "b `false` #1"
        result, figure = self.score(
            *(case("a", "cuda", 0.001), case("a", "slow", 0.1), case("a", "quick", 0.008, "wrong")),
            *(case(label, "cuda", 2), case(label, "slow", 1), case(label, "quick", None, "failed")),
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("| a: 10,000 x 8, 20 queries, k=3 | 1 ms | quick 8 ms | 0 | 8 |", result.stdout)
        self.assertIn("Geometric mean 2; behind on 1 of 2 shapes.", result.stdout)
        self.assertIn(label, figure)

    def test_a_disturbed_time_is_marked(self) -> None:
        result, _ = self.score(case("a", "cuda", 1), {**case("a", "peer", 9), "disturbed": True})
        self.assertIn("k=3 (disturbed) |", result.stdout)

    def test_a_shape_without_a_ratio_fails(self) -> None:
        result, _ = self.score(case("a", "cuda", 1, "wrong"), case("a", "peer", 9), case("b", "cuda", 1))
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("hetbench's case is wrong", result.stderr)
        self.assertIn("no peer has a time", result.stderr)


if __name__ == "__main__":
    unittest.main()
