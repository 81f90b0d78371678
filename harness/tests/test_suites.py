"""Suite files, and how options narrow or replace them. A budget of 0 plans the cases and runs none."""

from support import Case

SUITE = """\
summary = Two experiments
algo = kmeans
variant = single
param = iters=5

; a comment
[flowers]
data = iris
param = k=2, 3

[digits]
data = digits
rows = 100
rows = 0.2k
variant = textbook, openmp
param = iters=7
"""
FLOWERS = [("iris", 150, "single", k, 5) for k in (2, 3)]
DIGITS = [("digits", rows, variant, 8, 7) for rows in (100, 200) for variant in ("textbook", "openmp")]


class Suites(Case):
    def cases(self, text, *options):
        path = self.write("suites/s.ini", text)
        return self.document("run", path, *options, "--budget", "0", "--db", "none", status=4)["cases"]

    def plan(self, text, *options):
        cases = self.cases(text, *options)
        return [
            (c["dataset"], c["n_rows"], c["variant"], c["params"]["k"], c["params"]["iters"]) for c in cases
        ]

    def test_sections_take_the_keys_above_them(self):
        self.assertEqual(self.plan(SUITE), FLOWERS + DIGITS)
        self.assertEqual(
            self.plan("algo=kmeans\ndata=iris\nvariant=single\n[empty]"), [("iris", 150, "single", 8, 20)]
        )

    def test_a_file_as_people_save_it(self):
        indented = "".join(f"\t{line}  \n" for line in SUITE.splitlines())
        for text in (
            "\ufeff" + SUITE.replace("\n", "\r\n"),
            SUITE.replace("\n", "\r"),
            indented,
            SUITE.replace("rows", "Rows").rstrip(),
        ):
            self.assertEqual(self.plan(text), FLOWERS + DIGITS)

    def test_options_narrow_to_what_the_suite_names(self):
        self.assertEqual(self.plan(SUITE, "--data", "iris"), FLOWERS)
        self.assertEqual(self.plan(SUITE, "--variant", "openmp"), DIGITS[1::2])
        self.refused("no experiment", "run", "suites/s.ini", "--data", "iris", "--variant", "openmp")

    def test_options_replace_the_rest(self):
        replaced = self.plan(SUITE, "--variant", "single", "--rows", "30", "--param", "k=4")
        self.assertEqual(replaced, [("iris", 30, "single", 4, 5)])
        self.write("rows.csv", "".join(f"{i},1\n" for i in range(9)))
        self.assertEqual(
            self.plan(SUITE, "--data=rows.csv", "--variant=single")[0], ("rows.csv", 9, "single", 2, 5)
        )

    def test_values_are_read_whole_and_files_lie_beside_the_suite(self):
        name = "a ;b #c " + "x" * 220 + ".csv"
        self.write(f"suites/{name}", "".join(f"{i},1\n" for i in range(9)))
        launcher = "srun ; " + "-v " * 2000 + "end"
        (case,) = self.cases(f"[a]\nalgo = kmeans\nvariant = single\ndata = {name}\nlauncher = {launcher}\n")
        self.assertEqual((case["dataset"], case["plan"]["launcher"]), (name, launcher))

    def test_errors_give_the_file_and_line(self):
        mistakes = {
            "colour = red": "unknown key 'colour'",
            "rows = 10 ; few": 'rows: "10 ; few"',
            "variant = quantum": "variant: unknown variant 'quantum'",
            "param = depth=3": "unknown parameter 'depth'",
            "param = k=0": "kmeans: parameter k",
            "seed = 2": "seed is given twice",
            "data =": "data: a value is missing",
            "just words": "expected [section] or key = value",
            "[a]": "there is already a section [a]",
            "[b": "a section is a name in brackets",
        }
        for line, words in mistakes.items():
            with self.subTest(line):
                self.write("bad.ini", f"algo = kmeans\n[a]\nseed = 1\n{line}\ndata = iris\n")
                self.refused(f"bad.ini:4: {words}", "run", "bad.ini")

    def test_other_files_are_refused(self):
        files = {
            "UTF-16": SUITE.encode("utf-16"),
            "has none": "",
            "[a] names no data": "[a]",
            "1 MiB": "#" * 2**21,
        }
        for words, text in files.items():
            self.write("bad.ini", text)
            self.refused(words, "run", "bad.ini")
        self.refused("directory", "run", self.scratch)

    def test_the_built_in_suites_plan(self):
        for suite in self.document("list", "suites")["suites"]:
            small = [
                "--data",
                "blobs:cols=8,classes=4",
                "--rows",
                "70k",
                "--variant",
                "single",
                "--budget",
                "0",
            ]
            cases = self.document("run", suite["name"], *small, status=4)["cases"]
            # In `headline`, only LDA has a case on one core.
            expected = "lda" if suite["name"] == "headline" else "kmeans"
            self.assertIn(expected, {case["algorithm"] for case in cases})
