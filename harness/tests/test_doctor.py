"""`doctor` says what is there, and for what is missing the fix."""

from support import Case, available


class Doctor(Case):
    def features(self, *arguments):
        return {feature["name"]: feature for feature in self.document("doctor", *arguments)["features"]}

    def test_agrees_with_list(self):
        features = self.features()
        for variant in ("cuda", "mpi", "opencl"):
            self.assertEqual(features[variant]["available"], available(variant))

    def test_text_holds_the_document(self):
        document, text = self.document("doctor"), self.hetbench("doctor")[0]
        self.assertNotIn("ceilings", document["host"])
        details = [feature["detail"] for feature in document["features"]]
        for words in [document["host"]["cpu"]["model"], document["build"]["blas_kernel"], *details]:
            self.assertIn(words, text)
        self.assertEqual("No warnings" in text, not document["warnings"])

    def test_missing_things_name_their_fix(self):
        self.environment["PATH"] = str(self.scratch)
        features = self.features()
        fixes = {"gnuplot": "gnuplot-nox", "mpi": "openmpi", "rapl": "--cpu-watts", "hwmon": "--power-sensor"}
        for name, fix in fixes.items():
            self.assertFalse(features[name]["available"])
            self.assertIn(fix, features[name]["detail"])

    def test_finds_meters(self):
        devices = {
            "powercap/intel-rapl:0": {"name": "package-0", "energy_uj": "5", "max_energy_range_uj": "9"},
            "hwmon/hwmon3": {"name": "board", "power1_input": "20000000"},
        }
        for device, files in devices.items():
            (self.scratch / "class" / device).mkdir(parents=True)
            for name, text in files.items():
                self.write(f"tmp/class/{device}/{name}", text)
        features = self.features("--power-sensor", "board")
        self.assertEqual(features["rapl"]["detail"], "package-0 (intel-rapl:0)")
        self.assertEqual(features["hwmon"]["detail"], "board (hwmon3)")
        self.assertFalse(self.features("--power-sensor", "absent")["hwmon"]["available"])

    def test_ceilings_cover_every_device(self):
        host = self.document("doctor", "--ceilings")["host"]
        cpu, gpus = host["ceilings"]["cpu"], host["ceilings"]["gpus"]
        self.assertEqual(cpu["threads"], host["cpu"]["usable_cores"])
        self.assertEqual([gpu["index"] for gpu in gpus], [gpu["index"] for gpu in host["gpus"]])
        for rates in [cpu, *gpus]:
            for name in ("float64", "float32", "memory"):
                self.assertGreater(rates[name], 0)
