"""What needs several GPUs, or a CPU that OpenBLAS does not know. See fake_machine.c."""

import os

from support import FAKE_MACHINE, Case, needs_mpi

IRIS = ["--algo=kmeans", "--data=iris", "--param=iters=1", "--threads=1"]
LARGE = [
    "--algo=kmeans",
    "--data=blobs:rows=40k,cols=32",
    "--param=iters=1",
    "--param=init=first",
    "--reps=1",
]


class FakeMachine(Case):
    def setUp(self):
        super().setUp()
        self.program = [FAKE_MACHINE]

    def test_device_all_names_the_slow_gpu(self):
        self.environment["HETBENCH_FAKE_GPUS"] = "20"
        table = self.hetbench("run", *IRIS, "--variant=cuda", "--device=all", "--reps=6")[0]
        self.assertRegex(table, r"slow GPU: Fake #0 took [\d.]+ times as long as #1 on kmeans")
        flagged = "SELECT device, coalesce(warnings, '') LIKE '%slow GPU%' FROM measurements ORDER BY case_id"
        self.assertEqual(self.query(flagged), [("Fake #0", 1), ("Fake #1", 0)])

    def test_a_gpu_without_code_is_skipped(self):
        self.environment |= {"HETBENCH_FAKE_GPUS": "0", "HETBENCH_FAKE_NO_CODE": "1"}
        cases = {case["variant"]: case for case in self.document("run", *IRIS, "--reps=1")["cases"]}
        self.assertEqual((cases["single"]["status"], cases["cuda"]["status"]), ("ok", "skipped"))
        self.assertIn("no code for the Fake", cases["cuda"]["reason"])

    def test_one_sample_convicts_no_gpu(self):
        self.environment["HETBENCH_FAKE_GPUS"] = "20"
        self.assertNotIn(
            "slow GPU", self.hetbench("run", *IRIS, "--variant=cuda", "--device=all", "--reps=1")[0]
        )

    def test_a_full_gpu_costs_one_case_and_streaming_fits(self):
        self.environment |= {"HETBENCH_FAKE_GPUS": "0", "HETBENCH_FAKE_FREE": "1000000"}
        resident, streamed = self.document("run", *LARGE, "--variant=cuda,streaming", status=3)["cases"]
        self.assertEqual((resident["out_of_memory"], streamed["status"]), (True, "ok"))
        self.assertRegex(resident["reason"], "out of device memory.*streaming")

    @needs_mpi
    def test_ranks_divide_a_gpu_only_if_they_share_it(self):
        self.environment |= {"HETBENCH_FAKE_GPUS": "00", "HETBENCH_FAKE_FREE": "1000000"}
        (case,) = self.document("run", *LARGE, "--variant=mpi-streaming", "--ranks=3")["cases"]
        self.assertEqual([rank["device"][-1] for rank in case["per_rank"]], ["0", "1", "0"])
        self.assertEqual(
            [rank["peak_device_bytes"] > 500000 for rank in case["per_rank"]], [False, True, False]
        )
        self.assertIn("2 ranks share a GPU", str(case["warnings"]))

    def kernels_with_an_old_openblas(self):
        """Ours, and a contender's."""
        if self.document("doctor")["host"]["cpu"]["vectors"] not in ("AVX2", "AVX-512"):
            self.skipTest("no AVX2")
        self.environment["HETBENCH_FAKE_OLD_BLAS"] = "1"
        peer = "--contender=peer=sh -c 'echo unsupported $OPENBLAS_CORETYPE'"
        run = self.document("run", *IRIS, "--reps=1", "--variant=single", peer)
        return run["build"]["blas_kernel"], run["cases"][1]["reason"].split()[-1]

    def test_a_contender_is_not_held_to_the_kernel_of_our_old_openblas(self):
        ours, theirs = self.kernels_with_an_old_openblas()
        chosen = os.environ.get("OPENBLAS_CORETYPE")
        self.assertTrue(chosen or ours == "Haswell", ours)
        self.assertEqual(theirs, chosen or "SkylakeX")

    def test_an_empty_coretype_is_no_choice(self):
        self.environment["OPENBLAS_CORETYPE"] = ""
        self.assertEqual(self.kernels_with_an_old_openblas(), ("Haswell", "SkylakeX"))

    def test_a_contender_gets_the_widest_kernel_where_ours_needs_no_help(self):
        widest = {"AVX2": "Haswell", "AVX-512": "SkylakeX"}.get(
            self.document("doctor")["host"]["cpu"]["vectors"]
        )
        if not widest:
            self.skipTest("no AVX2")
        peer = "--contender=peer=sh -c 'echo unsupported $OPENBLAS_CORETYPE'"
        run = self.document("run", *IRIS, "--reps=1", "--variant=single", peer)
        reported = run["cases"][1]["reason"].split()[-1]
        self.assertIn(reported, (os.environ.get("OPENBLAS_CORETYPE") or widest, "SkylakeX"))
