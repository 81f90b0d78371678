"""No check or assessment passes a wrong answer: shortcuts planted in the shared loops, and lazy programs."""

import shutil
from pathlib import Path

import numpy as np
from support import PROGRAM, Case

PLANTED = str(Path(PROGRAM).parent / "tests/planted_shortcuts")


def params(*settings):
    return [f"--param={setting}" for setting in settings]


class Shortcuts(Case):
    def rejected(self, shortcut, words, algorithm, data, *settings, status=1):
        self.program = [PLANTED]
        self.environment["PLANTED_SHORTCUT"] = shortcut
        arguments = [f"--algo={algorithm}", f"--data={data}", *params(*settings), "--variant=single"]
        case = self.document("run", *arguments, "--reps=1", "--db=none", status=status)["cases"][0]
        self.assertEqual(case["status"], "wrong")
        self.assertIn(words, case["reason"])
        return case

    def test_kmeans(self):
        data = "blobs:rows=30k,cols=32,classes=64,spread=0.7"
        case = self.rejected("iterations", "Lloyd's iterations", "kmeans", data, "k=64", "init=kmeans++")
        self.assertEqual(case["summary"]["iterations"], 20)
        self.rejected("tolerance", "Lloyd's iterations", "kmeans", data, "k=64", "init=first", "tol=1e-4")
        self.rejected("rows", "", "kmeans", data, "k=64", "init=first")

    def test_knn(self):
        self.rejected("rows", "nearer references are missing", "knn", "blobs:rows=100k,cols=16,test=500")

    def test_spectral(self):
        data = "noise:rows=6k,cols=8"
        self.rejected("tolerance", "residual", "spectral", data, "k=12")
        self.rejected("rows", "nearer references are missing", "spectral", data, "k=12")
        self.rejected("starts", "reaches", "spectral", data, "k=12")

    def test_dirichlet(self):
        data = "blobs:rows=30k,cols=16,classes=8,spread=2"
        self.rejected("iterations", "", "dirichlet", data)
        self.rejected("rows", "", "dirichlet", data, "iters=12")


class OtherPrograms(Case):
    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def own(self, algorithm, *arguments):
        summary = self.document("fit", algorithm, *arguments, "--variant=single", "--out=own")
        return {name: np.load(self.folder / "own" / f"{name}.npy") for name in summary["arrays"]}

    def verify(self, algorithm, arrays, *arguments, status):
        folder = self.folder / "theirs"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)
        arguments = [*arguments, "--answer", folder, "--tolerance=1%"]
        return self.document("verify", algorithm, *arguments, status=status)

    def contend(self, algorithm, *arguments, status, **arrays):
        """Runs a contender that answers with these arrays at once."""
        self.save(**{f"given_{name}": array for name, array in arrays.items()})
        copies = "".join(f"cp given_{name}.npy $1/answer/{name}.npy; " for name in arrays)
        self.write("lazy.sh", f"echo ready; while read x; do [ $x = run ] || {{ {copies}}}; echo done; done")
        arguments = [f"--algo={algorithm}", *arguments, "--contender=lazy=sh lazy.sh", "--variant=lazy"]
        return self.document("run", *arguments, "--reps=1", status=status)["cases"][0]

    def test_a_rare_class_counts(self):
        classes = (np.arange(3000) % 143 == 0).astype(np.int32)
        self.save(
            rows=np.random.default_rng(1).normal(size=(3000, 4)) + 4 * classes[:, None], classes=classes
        )
        data = ["--data=rows.npy", "--labels=classes.npy"]
        case = self.contend("svm", *data, labels=0 * classes, status=1)
        self.assertEqual(case["status"], "wrong")
        self.assertIn("class 1", case["reason"])
        for algorithm in ("knn", "lda"):
            arrays = self.own(algorithm, *data)
            self.verify(algorithm, arrays, *data, status=0)
            self.verify(algorithm, {**arrays, "labels": 0 * classes}, *data, status=1)

    def test_a_few_other_labels_in_a_rare_class_are_chance(self):
        classes = (np.arange(3000) % 143 == 0).astype(np.int32)
        self.save(
            rows=np.random.default_rng(1).normal(size=(3000, 4)) + 4 * classes[:, None], classes=classes
        )
        data = ["--data=rows.npy", "--labels=classes.npy"]
        labels = self.own("svm", *data)["labels"]
        labels[[0, 143]] = 0
        self.assertEqual(self.verify("svm", {"labels": labels}, *data, status=0)["status"], "approximate")

    def test_labels_that_took_no_work(self):
        generator = np.random.default_rng(2)
        classes = generator.integers(2, size=600)
        noise = generator.normal(size=(600, 2))
        self.save(overlapping=noise + classes[:, None], noise=noise, classes=classes)
        copied = self.verify(
            "svm", {"labels": classes}, "--data=overlapping.npy", "--labels=classes.npy", status=1
        )
        self.assertIn("copy of the training classes", copied["reason"])
        self.save(other=generator.normal(size=(600, 2)))
        data = ["--data=noise.npy", "--labels=classes.npy", "--test=other.npy", "--test-labels=classes.npy"]
        guesses = np.where(np.arange(600) % 5 < 3, classes, 1 - classes)
        self.verify("svm", {"labels": guesses}, *data, status=1)

    def test_six_equal_first_rows(self):
        """A library that moves empty clusters finds all six groups, where Lloyd's iterations cannot."""
        groups = np.concatenate([np.zeros(6, int), np.arange(300) % 6])
        rows = np.random.default_rng(3).normal(size=(306, 2)) + np.c_[20 * groups, 30 * (groups % 2)]
        rows[:6] = rows[0]
        rows = rows.astype(np.float32)
        self.save(rows=rows)
        arguments = ["--data=rows.npy", *params("k=6", "init=first")]
        centres = np.stack([rows[groups == group].mean(axis=0, dtype=float) for group in range(6)])
        self.assertGreater(self.document("fit", "kmeans", *arguments, "--out=own")["inertia"], 2000)
        self.assertEqual(
            self.contend("kmeans", *arguments, labels=groups, centroids=centres, status=0)["status"], "ok"
        )
        self.contend("kmeans", *arguments, labels=groups, centroids=centres + 8, status=1)

    def test_an_inertia_of_zero_far_from_the_origin_excuses_nothing(self):
        groups = np.arange(60) % 3
        self.save(rows=np.c_[10000 + 100 * groups, 10000 - 100 * groups].astype(np.float32))
        arrays = {"labels": 0 * groups, "centroids": np.tile([10100.0, 9900.0], (3, 1))}
        self.verify("kmeans", arrays, "--data=rows.npy", *params("init=first"), status=1)

    def test_one_large_value_hides_no_other_errors(self):
        generator = np.random.default_rng(4)
        rows = generator.normal(size=(400, 2)) + np.c_[20 * (np.arange(400) % 2), np.full(400, 1e4)]
        self.save(
            rows=rows.astype(np.float32), queries=np.vstack([rows[:50] + 0.1, [[1e4, 0]]]).astype(np.float32)
        )
        arrays = self.own("dirichlet", "--data=rows.npy")
        means = {"labels": arrays["labels"], "means": arrays["means"] + [5, 0]}
        self.assertIn(
            "column 0 of means", self.verify("dirichlet", means, "--data=rows.npy", status=1)["reason"]
        )
        data = ["--data=rows.npy", "--test=queries.npy"]
        arrays = self.own("knn", *data)
        arrays["distances"][:50] = 0
        self.assertIn("distances", self.verify("knn", arrays, *data, status=1)["reason"])

    def test_eigenvalues_are_not_all_one(self):
        data = ["--data=noise:rows=2000,cols=2", "--param=k=3"]
        arrays = {"labels": self.own("spectral", *data)["labels"], "eigenvalues": np.ones(3)}
        self.assertIn("eigenvalues", self.verify("spectral", arrays, *data, status=1)["reason"])

    def test_kmeans_labels_the_test_rows_and_says_if_it_converged(self):
        queries = np.random.default_rng(5).uniform(0, 8, size=(40, 4))
        self.save(queries=queries)
        data = ["--data=iris", "--test=queries.npy", *params("k=3", "init=first", "iters=2")]
        arrays = self.own("kmeans", *data)
        nearest = ((queries[:, None] - arrays["centroids"]) ** 2).sum(axis=2).argmin(axis=1)
        self.assertEqual(list(arrays["test_labels"]), list(nearest))
        self.assertIs(self.document("fit", "kmeans", *data, "--out=own")["converged"], False)
        self.assertEqual(self.document("verify", "kmeans", *data, "--answer=own")["status"], "ok")
        self.verify("kmeans", {**arrays, "test_labels": 0 * nearest}, *data, status=1)
