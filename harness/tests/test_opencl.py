"""The `opencl` variant as the owner of a board uses it."""

import os

from support import Case, available

KNN = ["--algo", "knn", "--data", "iris", "--variant", "opencl"]


class WithoutPlatform(Case):
    def setUp(self):
        super().setUp()
        self.environment["OCL_ICD_VENDORS"] = str(self.scratch)
        self.environment.pop("OCL_ICD_FILENAMES", None)

    def test_a_suite_skips_it_with_the_reason(self):
        self.write("s.ini", "[s]\nalgo = knn\ndata = iris\nreps = 1\nvariant = single, opencl\n")
        self.assertRegex(
            self.hetbench("run", "s.ini")[0], "opencl: (no OpenCL platform|this build has no OpenCL)"
        )
        self.assertEqual(self.statuses(), [("single", "ok"), ("opencl", "skipped")])
        self.refused("opencl is unavailable", "run", *KNN, status=3)

    def test_the_source_needs_no_device(self):
        source = self.document("opencl", "source", "--max-k", "16")["source"]
        self.assertIn("#define MAX_K 16\n", source)
        self.assertEqual(self.hetbench("opencl", "source", "--max-k", "16")[0], source)
        self.assertNotRegex(source, r"\bdouble\b|\batom(ic)?_")
        self.refused("not between 1 and 512", "opencl", "source", "--max-k", "513")
        self.refused("compile FILE", "opencl", "compile")


class WithDevice(Case):
    def setUp(self):
        super().setUp()
        if not available("opencl"):
            self.skipTest("no OpenCL")

    def test_a_board_runs_a_binary_under_its_sensor(self):
        device = self.document("opencl", "compile", "kernels.bin")["device"]
        self.write("cut.bin", (self.folder / "kernels.bin").read_bytes()[:2000])
        self.refused("hetbench: cut.bin ", "fit", *KNN, "--opencl-binary=cut.bin", "--out=out")
        self.environment["LD_PRELOAD"] = os.environ["FAKE_BOARD"]
        self.environment["OCL_ICD_FILENAMES"] = "absent.so:" + os.environ.get("OCL_ICD_FILENAMES", "board.so")
        self.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        board = next(one for one in self.document("opencl", "devices")["devices"] if one["name"] in device)
        self.assertEqual((board["kind"], board["compiler"]), ("accelerator", False))
        chosen = ["--opencl-platform", board["platform"], "--opencl-device", board["name"].upper()]
        self.refused("needs --opencl-binary", "run", *KNN, *chosen, status=3)
        self.refused("hetbench opencl source", "opencl", "compile", "other.bin", status=3)

        chosen += ["--opencl-binary", "kernels.bin"]
        options = ["--algo=knn,kmeans,spectral", "--data=iris", "--variant=opencl", "--reps=1"]
        self.assertIn(device, self.hetbench("run", *options, *chosen)[0])
        cases = self.query("SELECT algorithm, status, device, reason FROM measurements")[-3:]
        self.assertCountEqual(
            cases,
            [
                ("kmeans", "ok", device, None),
                ("knn", "ok", device, None),
                ("spectral", "skipped", None, "spectral has no OpenCL design"),
            ],
        )

        (self.scratch / "class/hwmon/hwmon3").mkdir(parents=True)
        self.write("tmp/class/hwmon/hwmon3/name", "xmc")
        self.write("tmp/class/hwmon/hwmon3/power1_input", "20000000")
        summary = self.document("fit", *KNN, *chosen, "--param=design=cu", "--power-sensor=xmc", "--out=out")
        self.assertEqual((summary["verified"], summary["device"]), (True, device))
        self.assertIn("board", [reading["covers"] for reading in summary["energy"]])

    def test_wrong_choices_are_named(self):
        fit = ["fit", *KNN, "--out", "out"]
        self.refused("this machine has platform 0", *fit, "--opencl-platform", "no such vendor")
        self.refused("absent.bin: No such file", *fit, "--opencl-binary", "absent.bin")
        self.write("wrong.bin", "not a bitstream\n")
        self.refused("wrong.bin is no binary of hetbench's kernels", *fit, "--opencl-binary", "wrong.bin")
        self.refused("k is 129, but the OpenCL kernels were compiled for at most 128", *fit, "--param=k=129")
