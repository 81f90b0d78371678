"""Runs examples/ against an installed copy, by the commands of docs/guides/program.md."""

import json
import re

import support
from installed import Reader


class Examples(Reader):
    def setUp(self) -> None:
        super().setUp()
        self.copy_example()

    def test_the_guide(self) -> None:
        self.follow("program.md", run="--reps 1", reproduce="--no-ceilings --reps 1")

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
