"""What `fit` writes, on every variant that can run without a GPU."""

import json

import numpy as np
from support import Case, available, needs_mpi

K = 4
FIT = ["fit", "kmeans", "--data", "rows.npy", "--param", f"k={K}", "--param", "init=first", "--out", "out"]


def lloyd(rows):
    rows = rows.astype(np.float64)
    centres = rows[:K]
    for _ in range(20):
        labels = ((rows[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        centres = np.array([rows[labels == c].mean(axis=0) for c in range(K)])
    distances = ((rows[:, None] - centres) ** 2).sum(axis=2)
    return distances.argmin(axis=1), centres, distances.min(axis=1).sum()


class Fit(Case):
    def setUp(self):
        super().setUp()
        self.classes = np.arange(5003) % K
        noise = np.random.default_rng(1).normal(size=(len(self.classes), 17))
        self.rows = (noise + 3 * self.classes[:, None]).astype(np.float32)
        np.save(self.folder / "rows.npy", self.rows)
        self.out = self.folder / "out"

    def fit(self, *arguments):
        summary = self.document(*FIT, *arguments)
        self.assertEqual(summary, json.loads((self.out / "summary.json").read_text()))
        labels, centres, inertia = lloyd(self.rows)
        np.testing.assert_array_equal(np.load(self.out / "labels.npy"), labels)
        np.testing.assert_allclose(np.load(self.out / "centroids.npy"), centres, atol=1e-5)
        np.testing.assert_allclose(summary["inertia"], inertia, rtol=1e-6)
        self.assertIs(summary["verified"], True)
        self.assertEqual((summary["rows"], summary["cols"]), self.rows.shape)
        return summary

    def test_the_default_is_one_run_of_openmp(self):
        summary = self.fit()
        self.assertEqual(
            (summary["algorithm"], summary["variant"], summary["samples"]), ("kmeans", "openmp", 1)
        )
        self.assertEqual(summary["params"], {"k": K, "iters": 20, "init": "first", "starts": 1, "tol": 0})
        self.assertGreater(summary["seconds"], 0)
        self.assertFalse({"peak_device_bytes", "classes", "ari"} & summary.keys())
        self.assertFalse((self.folder / "hetbench.db").exists())

    def test_known_classes_give_scores(self):
        np.save(self.folder / "classes.npy", 11 - self.classes)
        summary = self.fit("--labels", "classes.npy", "--variant", "textbook", "--reps", "2")
        self.assertEqual(summary["classes"], ["8", "9", "10", "11"])
        self.assertEqual((summary["ari"], summary["nmi"], summary["samples"]), (1, 1, 2))

    def test_a_run_that_overlaps_its_upload_still_has_compute_seconds(self):
        data = "--data=blobs:rows=530k,cols=32,classes=2,test=10"
        summary = self.document("fit", "lda", data, "--variant=cuda", "--device=sim", "--reps=1", "--out=out")
        self.assertEqual(summary["status"], "ok")
        self.assertGreater(summary["compute_seconds"], 0)

    def test_only_streaming_fits_under_a_small_cap(self):
        capped = ["--device", "sim", "--device-memory", "160K"]
        self.refused("streaming", *FIT, "--variant", "cuda", *capped, status=3)
        self.assertLessEqual(self.fit("--variant", "streaming", *capped)["peak_device_bytes"], 160 * 1024)
        self.assertGreater(
            self.fit("--variant", "cuda", "--device", "sim")["peak_device_bytes"], self.rows.nbytes
        )

    @needs_mpi
    def test_ranks_give_the_same_answer(self):
        for variant, ranks in [("mpi-cuda", 1), ("mpi-streaming", 2), ("mpi-cuda", 3), ("mpi", 3)]:
            with self.subTest(variant=variant, ranks=ranks):
                summary = self.fit("--variant", variant, "--ranks", ranks, "--device", "sim")
                self.assertEqual((summary["variant"], summary["ranks"]), (variant, ranks))

    @needs_mpi
    def test_there_can_be_more_ranks_than_rows(self):
        np.save(self.folder / "two.npy", self.rows[:2])
        self.hetbench(
            "fit", "kmeans", "--data=two.npy", "--param=k=2", "--variant=mpi", "--ranks=3", "--out=out"
        )
        self.assertEqual(sorted(np.load(self.out / "labels.npy")), [0, 1])

    def test_an_option_that_the_variant_ignores_draws_a_note(self):
        options = ["--device", "sim", "--device-memory", "1G", "--threads", "1"]
        notes = self.hetbench(*FIT, *options, "--ranks", "2")[1]
        for option in ["--device", "--device-memory", "--ranks"]:
            self.assertIn(f"{option} has no effect on openmp", notes)
        self.assertNotIn("no effect", self.hetbench(*FIT, *options, "--variant", "streaming")[1])

    def test_a_missing_gpu_is_not_replaced(self):
        if available("cuda"):
            self.skipTest("there is a GPU")
        self.refused("cuda is unavailable", *FIT, "--variant", "cuda", status=3)

    def test_other_files_need_force(self):
        notes = self.write("out/notes.txt", "mine")
        self.refused("--force", *FIT)
        self.assertEqual(list(self.out.iterdir()), [notes])
        self.fit("--force")
        self.assertEqual(notes.read_text(), "mine")

    def test_an_earlier_answer_is_replaced_whole(self):
        summary = self.fit()
        stale = self.write("out/directions.npy", "of another algorithm")
        self.write("out/summary.json", json.dumps({**summary, "arrays": ["directions", "../rows"]}))
        self.fit()
        self.assertFalse(stale.exists())
        self.assertTrue((self.folder / "rows.npy").exists())

    def test_an_input_is_never_overwritten(self):
        self.fit()
        before = {path: path.read_bytes() for path in self.out.iterdir()}
        self.refused("would overwrite the input", *FIT, "--labels", "out/labels.npy", "--force")
        self.assertEqual({path: path.read_bytes() for path in self.out.iterdir()}, before)
