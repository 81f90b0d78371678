"""FlashLib as a contender, in half precision. It picks its back end: Triton, or CuTe DSL where that wins."""

import torch
from flashlib import flash_kmeans, flash_knn, flash_spectral_clustering
from flashlib.primitives.kmeans import euclid_assign_triton
from protocol import Answer, Problem, serve, wants_float32
from torch import Tensor
from torch_gpu import download, upload


def narrowed(rows: Tensor, precision: torch.dtype = torch.float16) -> Tensor:
    """The cast is timed, as is hetbench's own."""
    return rows if wants_float32() else rows.to(precision)


def kmeans(problem: Problem) -> Answer:
    rows, start = map(narrowed, upload(problem, problem.train, problem.arrays["start"]))
    _, centres, iterations = flash_kmeans(
        rows, problem.params["k"], max_iters=problem.params["iters"], init_centroids=start
    )
    # Its labels are from before the centres' last move. KMeans.predict makes this same call.
    labels = euclid_assign_triton(rows[None], centres[None])[0]
    return {**download(problem, labels=labels, centroids=centres.float()), "iterations": iterations}


def knn(problem: Problem) -> Answer:
    rows, queries = upload(problem, problem.train, problem.queries)
    if queries is rows:  # it has a CuTe kernel for this, which takes only bfloat16
        rows = queries = narrowed(rows, torch.bfloat16)
    else:
        rows, queries = narrowed(rows), narrowed(queries)
    distances, indices = flash_knn(queries, rows, problem.params["k"])
    return problem.neighbours(**download(problem, indices=indices, distances=distances))


def spectral(problem: Problem) -> Answer:
    (rows,) = upload(problem, problem.train)
    labels = flash_spectral_clustering(
        narrowed(rows, torch.bfloat16),
        problem.params["k"],
        n_neighbors=problem.params["t"],
        seed=problem.small_seed,
    )
    return download(problem, labels=labels)


if __name__ == "__main__":
    serve({"kmeans": kmeans, "knn": knn, "spectral": spectral}, gpu=True)
