"""Bad usage and input exit 2 and name the cause; `list` shows what exists."""

from support import Case

IRIS = ["--algo", "kmeans", "--data", "iris"]


class Usage(Case):
    def test_mistakes_are_named(self):
        (self.folder / "folder.csv").mkdir()
        mistakes = {
            "--colour": ["--colour"],
            "'depth'": ["--param", "depth=3"],
            "many": ["--param", "k=many"],
            "'k' is not NAME=VALUE": ["--param", "k"],
            "151": ["--param", "k=151"],
            "'kmedoids'": ["--algo", "kmedoids"],
            "'quantum'": ["--variant", "quantum"],
            "orchids": ["--data", "orchids"],
            "folder.csv": ["--data", "folder.csv"],
            "absent.npy": ["--labels", "absent.npy"],
            "150": ["--rows", "1k"],
            "--threads: '0'": ["--threads", "0"],
            "--rows: a value is missing": ["--rows", "10,,20"],
            "--timeout: '-1'": ["--timeout", "-1"],
            "--budget: 'soon'": ["--budget", "soon"],
            "--device-memory": ["--device-memory", "lots"],
            "--device: 'fast'": ["--device", "fast"],
            "sim is for `fit` only": ["--device", "sim"],
            "quote open": ["--launcher", "srun 'x"],
            "nowhere": ["--scratch", "nowhere"],
            "weekly": ["weekly"],
        }
        for words, arguments in mistakes.items():
            with self.subTest(words):
                self.refused(words, "run", *IRIS, *arguments)
        self.assertFalse((self.folder / "hetbench.db").exists())

    def test_commands_check_their_arguments(self):
        self.refused("Usage")
        self.refused("'train'", "train")
        self.refused("'moons'", "list", "moons")
        self.refused("needs an algorithm", "fit", "--data", "iris", "--out", "out")
        self.refused("--data", "fit", "kmeans", "--out", "out")
        self.refused("--out", "fit", "kmeans", "--data", "iris")
        self.refused("make 2", "fit", "kmeans", "--data", "iris", "--out", "out", "--param", "k=2,3")
        self.assertFalse((self.folder / "out").exists())

    def test_a_failure_is_a_json_document_too(self):
        self.assertIn("orchids", self.document("run", "--data", "orchids", status=2)["error"])

    def test_list_gives_defaults_and_availability(self):
        listed = self.document("list")
        kmeans = next(a for a in listed["algorithms"] if a["name"] == "kmeans")
        defaults = {p["name"]: p["default"] for p in kmeans["params"]}
        self.assertLessEqual({"k": 8, "iters": 20, "init": "ward"}.items(), defaults.items())
        for item in listed["variants"] + listed["datasets"]:
            self.assertEqual(item["available"], item["reason"] is None)
        self.assertIn(("iris", 150), [(d["name"], d["rows"]) for d in listed["datasets"]])
        self.assertLessEqual({"quick", "targets"}, {s["name"] for s in listed["suites"]})
        self.assertEqual(listed["runs"], [])
        self.assertIn("kmeans++", self.hetbench("list", "algorithms")[0])
        self.assertFalse((self.folder / "hetbench.db").exists())
