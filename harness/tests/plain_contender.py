"""A contender in NumPy. $FAULT is a statement that spoils `answer`, or misbehaves, at the end of a run."""

import os
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "scripts" / "peers"))
from protocol import serve  # noqa: E402


def distances(queries, references):
    return ((queries[:, None].astype(float) - references) ** 2).sum(axis=2)


def spoiled(problem, answer):
    names = {"problem": problem, "answer": answer, "rows": problem.train, "far": distances, "os": os}
    exec(os.environ.get("FAULT", ""), names)
    return answer


def kmeans(problem):
    rows, centres = problem.train, problem.arrays["start"].astype(float)
    for _ in range(problem.params["iters"]):
        labels = distances(rows, centres).argmin(axis=1)
        centres = np.stack([rows[labels == j].mean(axis=0, dtype=float) for j in range(len(centres))])
    labels = distances(rows, centres).argmin(axis=1)
    return spoiled(problem, {"labels": labels, "centroids": centres.astype(np.float32)})


def knn(problem):
    """Breaks ties toward the higher index, unlike hetbench."""
    problem.phase("upload")
    problem.phase("search")
    squared = distances(problem.queries, problem.train)
    order = len(problem.train) - 1 - squared[:, ::-1].argsort(axis=1, kind="stable")
    indices = order[:, : problem.params["k"]]
    found = np.take_along_axis(squared, indices, axis=1).astype(np.float32)
    answer = problem.neighbours(indices, found)
    return spoiled(problem, {name: value() if callable(value) else value for name, value in answer.items()})


serve({"kmeans": kmeans, "knn": knn})
