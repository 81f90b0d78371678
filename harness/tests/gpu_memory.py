"""A real GPU whose memory another process holds."""

import os
import subprocess
import unittest

from support import Case, available

# 1.5 GB of rows.
LARGE = [
    "--algo=kmeans",
    "--data=blobs:rows=3M,cols=128",
    "--param=iters=1",
    "--param=init=first",
    "--reps=1",
]


def setUpModule():
    if not available("cuda"):
        raise unittest.SkipTest("needs a GPU")


class FullGpu(Case):
    def setUp(self):
        super().setUp()
        self.environment["HETBENCH_NVML"] = "absent"  # no energy loop

    def fill(self, spared_mebibytes):
        words = [os.environ["GPU_FILLER"], str(spared_mebibytes)]
        filler = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(filler.communicate)
        self.assertEqual(filler.stdout.readline(), b"full\n")

    def test_rows_that_do_not_fit_can_be_streamed(self):
        self.fill(1400)
        resident, streamed = self.document("run", *LARGE, "--variant=cuda,streaming", status=3)["cases"]
        self.assertRegex(resident["reason"], "out of device memory.*streaming")
        self.assertEqual((resident["out_of_memory"], streamed["status"]), (True, "ok"), streamed["reason"])

    def test_no_room_for_a_context(self):
        self.fill(0)
        run = self.document(
            "run", "--algo=kmeans", "--data=iris", "--variant=single,cuda", "--reps=1", status=3
        )
        host, device = run["cases"]
        self.assertIn("out of memory", device["reason"])
        self.assertEqual((host["status"], device["out_of_memory"]), ("ok", True))
