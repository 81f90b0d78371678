"""`score`, its references, and what explains a gap. The timings are made up: the suite takes minutes."""

import copy
import gzip
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from support import FAKE_MACHINE, Case

ROOT = Path(__file__).resolve().parents[2]
ALGORITHMS = ["kmeans", "knn", "spectral", "svm", "lda", "dirichlet"]
GPU = {"index": 0, "name": "Test GPU", "pcie_generation": 5, "max_clock_mhz": 1980, "ecc": "on"}
RATES = {"index": 0, "float64": 50e12, "memory": 3e12, "upload_locked": 50e9, "download_locked": 50e9}

# Each phase's seconds, operations and bytes. On RATES all but the last reach three quarters of a ceiling.
PHASES = {
    "upload": (0.04, 0, 1.5e9),
    "product": (0.02, 7.5e11, 1e9),
    "sweep": (0.02, 1e9, 4.5e10),
    "solve": (0.02, 1e6, 1e6),
}

# The suite's keys and values, for each version. A change to them needs a new version, and new references.
SUITES = {1: "e256749479643924"}


def made_case(algorithm: str, variant: str, slower: dict[str, float]) -> dict[str, Any]:
    """Six processes, of which the fastest and the slowest are 2% from the median."""
    phases = {
        name: seconds * slower.get(name, 1) * slower.get(algorithm, 1)
        for name, (seconds, _, _) in PHASES.items()
    }
    seconds = sum(phases.values())
    on_gpu = variant == "cuda"
    return {
        **{
            "algorithm": algorithm,
            "variant": variant,
            "problem_id": f"{algorithm}-{variant}",
            "status": "ok",
        },
        **{
            "dataset": "blobs",
            "n_rows": 1000,
            "n_cols": 8,
            "seed": 1,
            "params": {},
            "threads": 1,
            "ranks": 1,
        },
        "device": "Test GPU" if on_gpu else None,
        "timings": [
            {"process": n, "seconds": seconds * luck} for n, luck in enumerate([0.98, 1, 1, 1, 1, 1.02])
        ],
        "phases": [
            {
                "name": name,
                "seconds": phases[name],
                "operations": work,
                "bytes": moved,
                "arithmetic": "float64",
            }
            for name, (_, work, moved) in PHASES.items()
        ],
        "energy": [{"source": "nvml", "covers": "gpu", "joules": 250 * 0.98 * seconds}] * on_gpu,
    }


def made_run(name: str, **slower: float) -> Any:
    cases = [
        made_case(algorithm, variant, slower) for variant in ("single", "cuda") for algorithm in ALGORITHMS
    ]
    host = {"machine_id": name, "hardware_id": "test", "cpu": {"model": "Test CPU"}, "gpus": [GPU]}
    return {
        "run_id": name,
        "started_at": "2026-01-01T00:00:00.000Z",
        "plan": {"suite": "score", "score_version": 1},
        "hosts": [
            copy.deepcopy({**host, "ceilings": {"cpu": {"threads": 1, "memory": 200e9}, "gpus": [RATES]}})
        ],
        "cases": [{**case, "case_id": number} for number, case in enumerate(cases, 1)],
    }


class Scores(Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment["HETBENCH_REFERENCES"] = str(self.folder / "site")
        self.write("site/sound.json.gz", gzip.compress(self.export(made_run("sound")).encode()))

    def export(self, run: Any) -> str:
        return json.dumps({"format_version": 1, "runs": [run]})

    def options(self, run: Any) -> list[str]:
        return ["score", f"--run={self.write('run.json', self.export(run))}", "--reference=reference:sound"]

    def test_a_score_is_the_geometric_mean_of_its_parts(self) -> None:
        scored = self.document(*self.options(made_run("mine", svm=64)), "--price-per-hour=4")
        cuda = scored["scores"]["cuda"]
        expected = {
            "score": 50,
            "low": 50 / 1.02,
            "high": 50 / 0.98,
            "per_watt": 50 / 250,
            "per_price": 50 / 4,
        }
        for name, value in expected.items():
            self.assertAlmostEqual(cuda[name], value, msg=name)
        self.assertEqual(
            [round(part["score"], 4) for part in cuda["algorithms"].values()],
            [100, 100, 100, 1.5625, 100, 100],
        )
        self.assertEqual((scored["run_id"], cuda["reference"]), ("mine", "sound"))
        self.assertIsNone(scored["scores"]["single"]["per_watt"])
        sound = next(reference for reference in scored["references"] if reference["name"] == "sound")
        self.assertAlmostEqual(sound["scores"]["cuda"]["score"], 100)

    def test_a_flawed_case_leaves_its_variant_without_a_score(self) -> None:
        flaws: list[tuple[dict[str, Any] | None, str, int]] = [
            ({"status": "wrong"}, "dirichlet is wrong", 1),
            ({"status": "failed"}, "dirichlet is failed", 3),
            ({"status": "skipped"}, "dirichlet is skipped", 3),
            ({"disturbed": True}, "disturbed", 3),
            ({"timings": [{"seconds": 0.1}] * 9}, "too few processes", 3),
            ({"problem_id": "smaller"}, "another problem", 3),
            (None, "5 cases", 3),
        ]
        for change, words, status in flaws:
            with self.subTest(words):
                run = made_run("mine")
                last = run["cases"].pop()
                run["cases"] += [{**last, **change}] if change else []
                scored = self.document(*self.options(run), status=status)
                self.assertEqual(list(scored["scores"]), ["single"])
                self.assertIn(words, scored["unscored"]["cuda"])

    def test_a_machine_without_a_gpu_scores_its_cpu(self) -> None:
        run = made_run("mine")
        for case in run["cases"][6:]:
            case.update(status="skipped", reason="no GPU", timings=[], phases=[], energy=[])
        self.assertRegex(self.hetbench(*self.options(run))[0], r"(?s)single +100 .*cuda: skipped: no GPU")

    def test_versions_are_never_mixed(self) -> None:
        run = made_run("mine")
        run["plan"]["score_version"] = 1000
        self.refused("no run of version 1000", *self.options(run))
        scored = self.document("score", "--run=run.json", status=3)
        self.assertEqual((scored["scores"], scored["references"]), ({}, []))
        self.refused("two versions of the score suite", "compare", "reference:sound", "run.json", status=0)
        self.refused(
            "not made by `hetbench score`", "score", f"--run={ROOT}/harness/tests/released/version-1.db"
        )

    def test_a_gap_is_traced_to_its_phase_and_setting(self) -> None:
        run = made_run("mine", upload=1.5)
        run["hosts"][0]["gpus"][0]["pcie_generation"] = 4
        sentence = (
            "This Test GPU is at 83% of the reference sound: upload, with the link at Gen4 (there Gen5)."
        )
        self.assertIn(sentence, self.hetbench(*self.options(run))[0])
        self.assertFalse(
            self.document(*self.options(made_run("mine")))["scores"]["cuda"]["model"]["falls_short"]
        )
        run["hosts"][0]["gpus"][0]["name"] = "Another GPU"
        self.assertIsNone(self.document(*self.options(run))["scores"]["cuda"]["model"])

    def test_a_report_names_its_reference_and_keeps_its_secrets(self) -> None:
        self.environment["PATH"] = str(self.scratch)  # without gnuplot, a report is quick
        theirs = made_run("theirs", upload=0.5)
        theirs["hosts"][0]["hostname"] = "node7"
        theirs["warnings"] = ["cannot read /home/private/rows"]
        self.write("site/node7.json", self.export(theirs))
        self.options(made_run("mine"))
        other = self.write("private/other.json", self.export(made_run("other")))
        for command, name, secrets in (
            (["report"], "node7", "private"),
            (["report", "--anonymous"], "site1", "private|node7"),
            (["score", f"--reference={other}"], "other.json", "private"),
        ):
            with self.subTest(name):
                self.hetbench(*command, "--run=run.json", "--out=report")
                summary = (self.folder / "report/summary.md").read_text()
                self.assertIn(f"Against the reference {name}", summary)
                self.assertNotRegex(summary, secrets)
        self.assertRegex(self.hetbench("compare", "reference:node7", "run.json")[0], r"A +node7 +theirs")

    def test_a_blas_kernel_explains_only_the_cpus_gap(self) -> None:
        self.write("site/sound.json", self.export({**made_run("sound"), "build": {"blas_kernel": "Zen"}}))
        run = {**made_run("mine", product=2), "build": {"blas_kernel": "Nehalem"}}
        scores = self.document(*self.options(run))["scores"]
        self.assertEqual(scores["single"]["model"]["facts"], ["the BLAS kernel Nehalem (there Zen)"])
        self.assertEqual(scores["cuda"]["model"]["facts"], [])

    def test_a_slow_host_bounds_the_uploads(self) -> None:
        run = made_run("mine", upload=2)
        run["hosts"][0]["ceilings"]["cpu"]["memory"] = 50e9
        sentence = "71% of the reference sound: upload, with the host's memory at 50 GB/s (there 200)."
        self.assertIn(sentence, self.document(*self.options(run))["scores"]["cuda"]["model"]["says"])
        pair = self.document("compare", "reference:sound", "run.json")["matched"][-1]
        [upload] = [phase for phase in pair["phases"] if phase["name"] == "upload"]
        self.assertEqual((upload["bound_a"], upload["bound_b"], upload["predicted"]), ("bus", "memory", 2))

    def test_a_phase_that_beats_its_floor_is_not_bound_by_it(self) -> None:
        self.options(made_run("mine", product=0.2))
        pair = self.document("compare", "reference:sound", "run.json")["matched"][-1]
        [product] = [phase for phase in pair["phases"] if phase["name"] == "product"]
        self.assertEqual(
            (product["bound_a"], product["bound_b"], product["predicted"]), ("arithmetic", None, None)
        )

    def test_ceilings_predict_each_phase_that_they_bound(self) -> None:
        run = made_run("mine", upload=2, sweep=0.8, solve=3)
        run["hosts"][0]["ceilings"]["gpus"][0].update(upload_locked=25e9, memory=4e12)
        options = self.options(run)
        pair = self.document("compare", "reference:sound", "run.json")["matched"][-1]
        self.assertEqual(
            [
                (
                    p["name"],
                    p["bound_b"],
                    p["predicted"] and round(p["predicted"], 6),
                    round(p["measured"], 6),
                )
                for p in pair["phases"]
            ],
            [
                ("upload", "bus", 2, 2),
                ("product", "arithmetic", 1, 1),
                ("sweep", "memory", 0.75, 0.8),
                ("solve", "latency", None, 3),
            ],
        )
        self.assertRegex(
            self.hetbench("compare", "reference:sound", "run.json")[0], r"sweep .* memory +0.750× +0.800×"
        )
        self.environment["PATH"] = str(self.scratch)  # without gnuplot, a report is quick
        self.hetbench(*options, "--out=report")
        summary = (self.folder / "report/summary.md").read_text()
        for words in "Scores, version 1", "| memory | 0.750× | 0.800× |", "% | latency |":
            self.assertIn(words, summary)

    def test_references_are_listed_and_the_shipped_ones_are_whole(self) -> None:
        shipped = [
            path.name.split(".")[0] for path in sorted((ROOT / "results/reference/scores").glob("*.json.gz"))
        ]
        listed = self.document("list", "references")["references"]
        every = [path.name.split(".")[0] for path in sorted(ROOT.glob("results/reference/*/*.json.gz"))]
        self.assertCountEqual([reference["name"] for reference in listed], [*every, "sound"])
        for name in shipped:
            scored = self.document("score", f"--run=reference:{name}")
            self.assertEqual(scored["score_version"], max(SUITES))
            self.assertIn("single", scored["scores"])
        self.refused("no reference is named 'absent'", "compare", "reference:absent", "reference:sound")

    def test_the_unit_has_every_pair_verified_and_metered(self) -> None:
        scored = self.document("score", "--run=reference:h200")
        self.assertEqual([case["status"] for case in scored["cases"]], ["ok"] * 30)
        self.assertEqual(
            {
                name: (round(score["score"]), score["energy_source"])
                for name, score in scored["scores"].items()
            },
            {
                **dict.fromkeys(["single", "openmp"], (100, None)),
                **dict.fromkeys(["cuda", "mpi-cuda", "streaming"], (100, "gpu:nvml")),
            },
        )

    def test_the_suite_changes_only_with_its_version(self) -> None:
        lines = (ROOT / "harness/suites/score.ini").read_text().splitlines()
        keys = "\n".join(line for line in lines if "=" in line and not line.startswith((";", "summary")))
        planned = self.document("score", "--variant=single", "--budget=0", status=4)
        self.assertEqual(hashlib.sha256(keys.encode()).hexdigest()[:16], SUITES[planned["score_version"]])
        self.assertEqual(
            [(case["algorithm"], case["plan"]["processes"]) for case in planned["cases"]],
            [(name, 6) for name in ALGORITHMS],
        )
        self.assertEqual(planned["unscored"], {"single": "kmeans is pending"})

    def test_nothing_may_change_the_work(self) -> None:
        self.refused("unrecognized option", "score", "--rows=100")
        self.refused("textbook has no score", "score", "--variant=textbook")
        self.refused("above 0", "score", "--price-per-hour=0")

    def test_the_settings_that_explain_gaps_are_recorded(self) -> None:
        self.program = [FAKE_MACHINE]
        self.environment.update(HETBENCH_FAKE_GPUS="0000", HETBENCH_NVML=os.environ["FAKE_NVML"])
        policy = f"devices/system/cpu/cpu{min(os.sched_getaffinity(0))}/cpufreq"
        files = {f"{policy}/scaling_governor": "powersave", f"{policy}/scaling_max_freq": "2100000"}
        files |= {
            "bus/pci/devices/0000:f2:00.0/local_cpulist": "0-1023",
            "bus/pci/devices/0000:f3:00.0/local_cpulist": "1022-1023",
        }
        for name, text in files.items():
            (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (self.scratch / name).write_text(f"{text}\n")
        self.hetbench("run", "--algo=kmeans", "--data=iris", "--variant=single", "--reps=1")
        (host,) = self.document("export")["runs"][0]["hosts"]
        self.assertEqual((host["cpu"]["governor"], host["cpu"]["max_clock_mhz"]), ("powersave", 2100))
        expected = {"pcie_generation": 4, "pcie_width": 8, "max_clock_mhz": 1980, "memory_clock_mhz": 2619}
        expected |= {
            "locked_clock_mhz": 1200,
            "power_limit_watts": 250,
            "ecc": "on",
            "mig": "off",
            "numa_placement": "remote",
        }
        self.assertEqual({name: host["gpus"][3].get(name) for name in expected}, expected)
        self.assertEqual([host["gpus"][2].get(name) for name in ("numa_placement", "ecc")], ["local", None])
