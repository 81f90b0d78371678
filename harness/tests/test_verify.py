"""`verify` passes right answers in other programs' types, and measures spoiled ones."""

import json
import shutil

import numpy as np
from support import Case

BLOBS = "--data=blobs:rows=300,cols=6,classes=3,spread=6"

# The arrays that every program can give. For an algorithm that is not here, they are all of its own.
COMMON = {
    "kmeans": ["labels", "centroids"],
    "knn": ["neighbors", "distances", "labels"],
    "svm": ["labels", "decision"],
    "lda": ["eigenvalues", "directions", "labels"],
    "spectral": ["labels", "eigenvalues", "embedding"],
    "dirichlet": ["labels", "weights", "means", "variances"],
}


class Verify(Case):
    def fit(self, algorithm, *arguments):
        """Our own answer as another program would write it."""
        summary = self.document("fit", algorithm, BLOBS, "--variant=single", "--out=own", *arguments)
        names = COMMON.get(algorithm, summary["arrays"])
        arrays = {name: np.load(self.folder / "own" / f"{name}.npy") for name in names}
        return {n: a.astype(np.float32 if a.dtype.kind == "f" else np.int64) for n, a in arrays.items()}

    def verify(self, algorithm, arrays, *arguments, status=0, data=BLOBS):
        folder = self.folder / "theirs"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)
        return self.document("verify", algorithm, data, "--answer", folder, *arguments, status=status)

    def test_classes_that_are_unrelated_to_the_clusters_excuse_nothing(self):
        classes = self.write("coins.txt", "\n".join(map(str, np.random.default_rng(1).integers(2, size=300))))
        self.hetbench("data", "save", BLOBS.removeprefix("--data="), "rows.npy")
        for algorithm, *params in [("spectral", "--param=k=3"), ("dirichlet",)]:
            labels = self.fit(algorithm, *params)["labels"]
            options = [*params, "--labels", classes, "--tolerance=0.01"]
            self.verify(algorithm, {"labels": labels}, *options, data="--data=rows.npy")
            self.verify(algorithm, {"labels": 0 * labels}, *options, data="--data=rows.npy", status=1)

    def test_each_array_of_each_algorithm_counts(self):
        for algorithm in (entry["name"] for entry in self.document("list", "algorithms")["algorithms"]):
            arrays = self.fit(
                algorithm, *(["--param=k=3", "--seed=4"] * (algorithm in ("kmeans", "spectral")))
            )
            self.assertEqual(self.document("verify", algorithm, BLOBS, "--answer=own")["status"], "ok")
            self.assertLess(self.verify(algorithm, arrays, "--tolerance=1e-5")["error"], 1e-5)
            for name in arrays:
                whole = arrays[name].dtype.kind == "i"
                spoiled = {
                    "changed": np.roll(arrays[name], 1, axis=0) if whole else arrays[name] * 1.5,
                    "impossible": np.full_like(arrays[name], -1 if whole else np.nan),
                }
                if name == "labels":
                    spoiled["short"] = arrays[name][1:]
                for how, array in spoiled.items():
                    with self.subTest(f"{algorithm}: {name} {how}"):
                        self.verify(algorithm, {**arrays, name: array}, "--tolerance=1%", status=1)

    def test_the_error_is_the_share_of_neighbours_missed(self):
        arrays = self.fit("knn", "--param=k=6")
        arrays = {name: np.delete(arrays[name], 5, axis=1) for name in ("neighbors", "distances")} | {
            "labels": arrays["labels"]
        }
        self.assertEqual(self.verify("knn", arrays)["status"], "ok")
        for name in ("neighbors", "distances"):
            arrays[name][7] = np.load(self.folder / "own" / f"{name}.npy")[7, 1:]
        self.assertEqual(self.verify("knn", arrays, status=1)["error"], 1 / 1500)
        self.assertEqual(self.verify("knn", arrays, "--tolerance=0.001")["status"], "approximate")

    def test_kmeans_from_another_start_must_have_settled(self):
        arrays = self.fit("kmeans", "--param=k=7", "--param=iters=200", "--seed=9")
        self.assertEqual(self.verify("kmeans", arrays)["status"], "ok")
        worse = self.fit("kmeans", "--param=k=7", "--param=iters=200", "--param=init=kmeans++", "--seed=2")
        self.assertEqual(self.verify("kmeans", worse)["status"], "ok")
        self.assertIn(
            "Lloyd's",
            self.verify("kmeans", worse, "--param=starts=30", "--param=init=kmeans++", status=1)["reason"],
        )
        self.verify("kmeans", self.fit("kmeans", "--param=k=7", "--param=iters=1", "--seed=9"), status=1)
        one = self.fit("kmeans", "--param=k=1")
        self.verify("kmeans", {**one, "centroids": np.repeat(one["centroids"], 3, axis=0)}, status=1)

    def test_our_own_method_gets_its_exact_check(self):
        self.fit("spectral", "--param=k=3")
        path = self.folder / "own/eigenvectors.npy"
        np.save(path, np.load(path) * 1.001)
        self.hetbench("verify", "spectral", BLOBS, "--answer=own", "--tolerance=0.5", status=1)

    def test_summaries_and_mistakes(self):
        self.fit("kmeans")
        arguments = ["verify", "kmeans", BLOBS, "--answer=own"]
        self.refused("--answer DIR is needed", *arguments[:-1])
        self.refused("holds no array", *arguments[:-1], "--answer=nowhere")
        self.refused("is kmeans's", "verify", "knn", *arguments[2:])
        self.refused("one problem", *arguments, "--param=k=2,3")
        for text, words in {"{": "summary.json", '{"inertia": "low"}': "inertia is not a number"}.items():
            self.write("own/summary.json", text)
            self.refused(words, *arguments)
        self.write("own/summary.json", json.dumps({"converged": False}))
        self.assertEqual(self.document(*arguments, status=1)["status"], "unconverged")
