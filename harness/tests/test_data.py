"""Users' data from the file to the answer: sparse rows, and one parse a run."""

import os
import threading

import numpy as np
from support import Case, available

WIDE = "topics:rows=60,cols=2e6,nonzeros=20"  # beyond the columns that dense rows may have
ROWS = "".join(f"{i % 7},{i % 5 + i % 2 * 9},{i % 2}\n" for i in range(40))


class SparseRows(Case):
    def write_twins(self, name, part, labels):
        source = "topics:rows=150,test=30,cols=400,nonzeros=24"
        self.hetbench("data", "save", source, "x.npy", "--part", part)
        self.hetbench("data", "save", source, "y.npy", "--part", labels)
        rows = list(zip(np.load(self.folder / "y.npy"), np.load(self.folder / "x.npy"), strict=True))
        pairs = [
            f"{y} " + " ".join(f"{i + 1}:{v:.9g}" for i, v in enumerate(x) if v or i == 399) for y, x in rows
        ]
        self.write(f"{name}.svm", "\n".join(pairs))
        self.write(f"{name}.csv", "\n".join(",".join(f"{v:.9g}" for v in x) + f",c{y}" for y, x in rows))

    def test_a_sparse_file_and_its_dense_twin_give_the_same_answers(self):
        self.write_twins("train", "train", "labels")
        self.write_twins("test", "test", "test-labels")
        sparse, dense = (self.document("data", "info", f"train.{kind}") for kind in ("svm", "csv"))
        self.assertEqual((sparse["format"], sparse["sparse"], dense["sparse"]), ("libsvm", True, False))
        self.assertEqual((sparse["data_hash"], sparse["density"]), (dense["data_hash"], dense["density"]))
        for algorithm in ("svm", "knn", "spectral", "kmeans"):
            options = ["--variant", "mpi" if algorithm == "knn" and available("mpi") else "single"]
            answers = []
            for kind in ("svm", "csv"):
                data = ["--data", f"train.{kind}", "--test", f"test.{kind}"]
                self.hetbench("fit", algorithm, *data, *options, "--out", algorithm + kind)
                answers.append(np.load(self.folder / (algorithm + kind) / "labels.npy"))
            np.testing.assert_array_equal(*answers, algorithm)

    def test_rows_too_wide_to_be_dense_are_taken_or_refused_with_their_size(self):
        self.assertTrue(self.document("fit", "knn", "--data", WIDE, "--out", "a")["verified"])
        self.hetbench("verify", "knn", "--data", WIDE, "--answer", "a")
        self.refused("0.447 GiB", "fit", "kmeans", "--data", WIDE, "--out", "b")
        self.refused("0.447 GiB", "data", "save", WIDE, "x.npy")
        variants = ["--variant", "single,mine", "--contender", "mine=false"]
        self.hetbench("run", "--algo", "knn", "--data", WIDE, *variants, "--reps", "3", status=3)
        self.assertEqual(self.statuses(), [("single", "ok"), ("mine", "skipped")])


class LargeFiles(Case):
    def pipe(self, text):
        """A pipe gives its text only once."""
        pipe = self.folder / "pipe.csv"
        os.mkfifo(pipe)
        threading.Thread(target=pipe.write_text, args=(text,), daemon=True).start()
        return pipe

    def test_a_pipe_that_is_needed_twice_is_refused(self):
        options = ["--algo", "kmeans,lda", "--variant", "single"]
        self.refused("a pipe cannot be read twice", "run", "--data", self.pipe(ROWS), *options)

    def test_a_file_is_read_once_for_all_cases(self):
        pipe = self.pipe("x,y,label\n" + ROWS)
        options = ["--algo", "kmeans,lda", "--variant", "single", "--rows", "20,40", "--reps", "3"]
        self.hetbench("run", "--data", pipe, *options)
        self.assertEqual(self.statuses(), [("single", "ok")] * 4)

    def test_a_table_with_no_marked_label_gives_only_classifiers_its_last_column(self):
        self.write("t.csv", ROWS)
        self.hetbench("run", "--data", "t.csv", "--algo", "kmeans,lda", "--variant", "single", "--reps", "3")
        self.assertEqual(
            dict(self.query("SELECT algorithm, n_cols FROM measurements")), {"kmeans": 3, "lda": 2}
        )
