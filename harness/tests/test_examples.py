"""Runs examples/ against an installed copy, by the commands of docs/guides/program.md."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import support

ROOT = Path(__file__).resolve().parents[2]


class Examples(support.Case):
    def setUp(self) -> None:
        super().setUp()
        self.shell(f"cmake --install '{Path(support.PROGRAM).parent}' --prefix first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved")
        shutil.copytree(
            ROOT / "examples", self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build")
        )
        self.environment["PATH"] = f"{self.prefix}/bin:{os.environ['PATH']}"
        self.environment["PKG_CONFIG_PATH"] = str(next(self.prefix.rglob("pkgconfig")))
        self.environment["BENCHMARK_MIN_TIME"] = "0.002"

    def shell(self, line: str) -> str:
        done = subprocess.run(
            line, shell=True, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, f"{line}\n{done.stdout}\n{done.stderr}")
        return done.stdout

    def test_the_guide(self) -> None:
        guide = (ROOT / "docs/guides/program.md").read_text()
        suites = "".join(path.read_text() for path in self.folder.glob("*/*.ini"))
        for block in re.findall(r"```ini\n(.*?)```", guide, re.DOTALL):
            self.assertIn(block, suites)
        for line in "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)).splitlines():
            self.shell(
                re.sub(r"^hetbench \w+", r"\g<0> --reps 1", line).replace(
                    "reproduce", "reproduce --no-ceilings"
                )
            )

        gpu = ("ok", 1) if support.available("cuda") else ("skipped", 0)
        self.assertEqual(
            set(self.query("SELECT algorithm, variant, status, verified FROM measurements")),
            {
                (name, variant, "ok", 1)
                for name, variant in [
                    ("sort", "qsort"),
                    ("sort", "radix"),
                    ("saxpy", "cpu"),
                    ("matmul", "single"),
                    ("matmul", "openmp"),
                ]
            }
            | {("saxpy", "cuda", *gpu), ("program", "sort", "ok", 0)}
            | {("matmul", variant, *gpu) for variant in ["cuda", "mpi-cuda", "streaming"]},
        )
        claims = json.loads(self.shell("hetbench report --out again --json"))["claims"]
        self.assertEqual([claim["id"] for claim in claims], ["threads", "gpu", "streaming", "ranks"])
        self.assertTrue((self.folder / "sort/report/index.html").exists())

    def test_cmake_finds_the_library_for_c_and_cxx(self) -> None:
        self.write(
            "saxpy/other.cc",
            "#include <hetbench.h>\nint main(int n, char **v) { return hetbench_main(n, v); }",
        )
        self.write(
            "saxpy/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.22)\nproject(saxpy C CXX)\nfind_package(hetbench REQUIRED)\n"
            "link_libraries(hetbench::hetbench)\nadd_executable(cpu saxpy.c)\nadd_executable(other other.cc)",
        )
        self.shell(f"cmake -S saxpy -B build -DCMAKE_PREFIX_PATH={self.prefix} && cmake --build build")
        self.assertIn("n=10", self.shell("build/cpu n=10"))
        symbols = self.shell(f"nm -D --defined-only {next(self.prefix.rglob('libhetbench.so'))}").split()[
            2::3
        ]
        declared = re.findall(
            r"^\w.*?(hetbench_\w+)\(", (self.prefix / "include/hetbench.h").read_text(), re.MULTILINE
        )
        self.assertCountEqual(symbols, declared)
