"""k-means from the centres in a file."""

import numpy as np
from support import Case, needs_mpi

ROWS = np.array([[0, 0], [1, 100], [10, 0], [11, 100], [20, 0], [21, 100]], dtype=float)
BY_HEIGHT = np.array([[10, 5], [10, 95]], dtype=float)
LABELS = [0, 1, 0, 1, 0, 1]


class Centres(Case):
    def setUp(self):
        super().setUp()
        np.save(self.folder / "rows.npy", ROWS)
        np.save(self.folder / "centres.npy", BY_HEIGHT)

    def fit(self, *arguments, data="rows.npy", centres="centres.npy", status=0):
        options = [f"--data={data}", f"--centres={centres}", "--param=k=2", "--out=out"]
        return self.hetbench("fit", "kmeans", *options, *arguments, status=status)[1]

    def array(self, name):
        return np.load(self.folder / "out" / f"{name}.npy")

    def test_they_are_the_start(self):
        for variant in (["--variant=single"], ["--variant=streaming", "--device=sim"]):
            self.fit(*variant)
            np.testing.assert_array_equal(self.array("start"), BY_HEIGHT)
            np.testing.assert_array_equal(self.array("labels"), LABELS)
        self.hetbench("verify", "kmeans", "--data=rows.npy", "--centres=centres.npy", "--answer=out")

    @needs_mpi
    def test_every_rank_has_them_all(self):
        self.fit("--variant=mpi", "--ranks=2")
        np.testing.assert_array_equal(self.array("start"), BY_HEIGHT)

    def test_they_follow_the_rows_columns_and_units(self):
        table = "".join(f"{x + 1.7e9:.0f},{y:.0f}\n" for x, y in ROWS)
        self.write("rows.csv", "time,height\n" + table)
        self.write("centres.csv", "height,time\n5,1700000010\n95,1700000010\n")
        np.save(self.folder / "centres.npy", BY_HEIGHT + np.array([1.7e9, 0]))
        for centres in ("centres.csv", "centres.npy"):
            self.fit("--variant=single", data="rows.csv", centres=centres)
            np.testing.assert_array_equal(self.array("start"), BY_HEIGHT + np.array([1.7e9, 0]))
        self.fit("--variant=single", "--normalize=minmax", data="rows.csv")
        np.testing.assert_allclose(self.array("start"), BY_HEIGHT / [21, 100], rtol=1e-6)

    def test_sparse_rows_take_dense_centres(self):
        self.write("rows.svm", "0 1:1\n0 1:2\n1 40:7\n1 40:8\n")
        np.save(self.folder / "centres.npy", np.eye(40)[[39, 0]])
        self.fit("--variant=single", data="rows.svm")
        np.testing.assert_array_equal(self.array("labels"), [1, 1, 0, 0])

    def test_they_are_part_of_k_means_problem_alone(self):
        run = ["run", "--algo=kmeans,knn", "--data=rows.npy", "--param=k=2", "--variant=single", "--reps=1"]
        self.hetbench(*run)
        self.hetbench(*run, "--centres=centres.npy")
        problems = "SELECT algorithm, count(DISTINCT problem_id) FROM measurements GROUP BY 1 ORDER BY 1"
        self.assertEqual(self.query(problems), [("kmeans", 2), ("knn", 1)])

    def test_mistakes_are_named(self):
        self.assertIn("would make them all the same", self.fit("--param=starts=2", status=2))
        self.assertIn("absent.npy", self.fit(centres="absent.npy", status=2))
        self.assertIn(
            "there are 6 starting centres of 2 columns, but k is 2", self.fit(centres="rows.npy", status=2)
        )
        np.save(self.folder / "centres.npy", np.ones((2, 3)))
        self.assertIn("the centres have 3 columns, and the training rows 2", self.fit(status=2))
