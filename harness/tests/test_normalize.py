"""--normalize, against NumPy."""

import numpy as np
from support import Case

RANDOM = np.random.default_rng(1)
# Columns of unlike scales, one of them constant at a value whose mean is inexact.
TRAIN = (RANDOM.normal(size=(60, 4)) * [1, 1e4, 0, 1e-3] + [0, 1e6, 0.1, 5]).astype(np.float32)
TEST = (TRAIN[:5] + [9, 0, 2, 0]).astype(np.float32)


def expected(kind, train, rows):
    train = train.astype(float)
    span = np.ptp(train, axis=0)
    shift, divisor = (train.mean(0), train.std(0)) if kind == "standard" else (train.min(0), span)
    return (rows - shift) / np.where(span == 0, 1, divisor)


class Normalize(Case):
    def setUp(self):
        super().setUp()
        np.save(self.folder / "train.npy", TRAIN)
        np.save(self.folder / "test.npy", TEST)

    def saved(self, *arguments):
        self.hetbench("data", "save", arguments[0], "saved.npy", *arguments[1:])
        return np.load(self.folder / "saved.npy")

    def test_it_is_fitted_on_the_sample_and_applied_to_the_test_rows(self):
        data = ["train.npy", "--test", "test.npy", "--rows", 25]
        sample = self.saved(*data)
        for kind in ["standard", "minmax"]:
            for part, rows in [("train", sample), ("test", TEST)]:
                np.testing.assert_allclose(
                    self.saved(*data, "--normalize", kind, "--part", part),
                    expected(kind, sample, rows),
                    rtol=1e-6,
                    atol=1e-9,
                )

    def test_unit_gives_each_row_length_1_and_keeps_rows_sparse(self):
        np.save(self.folder / "test.npy", np.vstack([TEST, 0 * TEST[:1]]))
        data = ["train.npy", "--test", "test.npy", "--normalize", "unit"]
        test = self.saved(*data, "--part", "test")
        for ours, rows in [(self.saved(*data), TRAIN), (test[:-1], TEST)]:
            np.testing.assert_allclose(ours, rows / np.linalg.norm(rows, axis=1)[:, None], rtol=1e-6)
        self.assertFalse(test[-1].any())
        (self.folder / "words.svm").write_text("1 7:3 90:-4\n2\n")
        self.assertTrue(self.document("data", "info", "words.svm", "--normalize", "unit")["sparse"])
        rows = self.saved("words.svm", "--normalize", "unit")
        np.testing.assert_allclose(rows[rows != 0], [0.6, -0.8])

    def test_sparse_rows_become_their_dense_twin_while_that_is_small(self):
        sparse = "topics:rows=80,cols=900,nonzeros=8"
        np.save(self.folder / "twin.npy", self.saved(sparse))
        for kind, stays_sparse in [("standard", False), ("minmax", True)]:
            ours, twin = (
                self.document("data", "info", data, "--label-column", "none", "--normalize", kind)
                for data in [sparse, "twin.npy"]
            )
            self.assertEqual((ours["data_hash"], ours["sparse"]), (twin["data_hash"], stays_sparse))

    def test_large_sparse_rows_are_scaled_and_not_shifted(self):
        data = ["topics:rows=2k,cols=40k,nonzeros=8", "--rows", 20]
        described = self.document("data", "info", *data, "--normalize", "standard")
        self.assertTrue(described["sparse"])
        self.assertIn("not shifted", described["notes"][-1])
        rows = self.saved(*data)
        shifted = expected("standard", rows, rows) - expected("standard", rows, 0)
        np.testing.assert_allclose(self.saved(*data, "--normalize", "standard"), shifted, rtol=1e-6)

    def test_verify_takes_it_from_the_summary(self):
        summary = self.document(
            "fit", "kmeans", "--data", "train.npy", "--normalize", "standard", "--out", "out"
        )
        self.assertEqual((summary["normalize"], summary["dataset"]), ("standard", "train.npy (standard)"))
        self.assertLess(abs(np.load(self.folder / "out/centroids.npy")).max(), 5)
        verify = ["verify", "kmeans", "--data", "train.npy", "--answer", "out"]
        self.hetbench(*verify)
        self.hetbench(*verify, "--normalize", "none", status=1)

    def test_each_kind_is_a_problem_of_its_own(self):
        self.write(
            "s.ini", "algo=kmeans\nvariant=single\ndata=train.npy\nnormalize=minmax\n[a]\n[b]\nnormalize=none"
        )
        self.hetbench("run", "s.ini", "--reps", 1, "--budget", 0, status=4)
        self.hetbench("run", "--resume", "latest")
        cases = self.query("SELECT plan ->> 'normalize', status, problem_id FROM cases ORDER BY case_id")
        self.assertEqual([case[:2] for case in cases], [("minmax", "ok"), (None, "ok")])
        self.assertNotEqual(cases[0][2], cases[1][2])

    def test_what_cannot_be_normalised_is_refused(self):
        self.refused("not standard, minmax, unit or none", "run", "--data", "iris", "--normalize", "l2")
        np.save(self.folder / "far.npy", np.full((1, 4), 3e38))
        self.refused(
            "test row 1, column 4", "data", "info", "train.npy", "--test", "far.npy", "--normalize", "minmax"
        )
