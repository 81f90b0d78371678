"""FlashLib as a contender, on float32 rows. It picks its back end: Triton, unless CuTe DSL is installed."""

from flashlib import flash_kmeans, flash_knn, flash_spectral_clustering
from flashlib.primitives.kmeans import euclid_assign_triton
from protocol import Answer, Problem, serve
from torch_gpu import download, upload


def kmeans(problem: Problem) -> Answer:
    rows, start = upload(problem, problem.train, problem.arrays["start"])
    _, centres, iterations = flash_kmeans(
        rows, problem.params["k"], max_iters=problem.params["iters"], init_centroids=start
    )
    # Its labels are from before the centres' last move. KMeans.predict makes this same call.
    labels = euclid_assign_triton(rows[None], centres[None])[0]
    return {**download(problem, labels=labels, centroids=centres), "iterations": iterations}


def knn(problem: Problem) -> Answer:
    rows, queries = upload(problem, problem.train, problem.queries)
    distances, indices = flash_knn(queries, rows, problem.params["k"])
    return problem.neighbours(**download(problem, indices=indices, distances=distances))


def spectral(problem: Problem) -> Answer:
    (rows,) = upload(problem, problem.train)
    labels = flash_spectral_clustering(
        rows, problem.params["k"], n_neighbors=problem.params["t"], seed=problem.small_seed
    )
    return download(problem, labels=labels)


if __name__ == "__main__":
    serve({"kmeans": kmeans, "knn": knn, "spectral": spectral}, gpu=True)
