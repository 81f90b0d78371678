"""cuML as a contender, on CuPy arrays that share its memory pool."""

import cupy
import rmm
from cuml.cluster import KMeans, SpectralClustering
from cuml.neighbors import NearestNeighbors
from cuml.svm import SVC
from protocol import Answer, Array, Problem, serve
from rmm.allocators.cupy import rmm_cupy_allocator


def enter(problem: Problem, phase: str) -> None:
    """Begins a phase once the GPU has finished the last."""
    cupy.cuda.Device().synchronize()
    problem.phase(phase)


def upload(problem: Problem, *arrays: Array) -> list[cupy.ndarray]:
    problem.phase("upload")
    distinct = {id(array): array for array in arrays}  # the queries may be the training rows
    copies = {key: cupy.asarray(array) for key, array in distinct.items()}
    enter(problem, "compute")
    return [copies[id(array)] for array in arrays]


def download(problem: Problem, **arrays: cupy.ndarray) -> dict[str, Array]:
    enter(problem, "download")
    return {name: cupy.asnumpy(array) for name, array in arrays.items()}


def kmeans(problem: Problem) -> Answer:
    rows, start = upload(problem, problem.train, problem.arrays["start"])
    model = KMeans(
        n_clusters=problem.params["k"],
        init=start,
        n_init=1,
        max_iter=problem.params["iters"],
        tol=1e-30,  # it must be positive
        max_samples_per_batch=max(2**28 // problem.params["k"], 2**15),
    ).fit(rows)
    found = download(problem, labels=model.labels_, centroids=model.cluster_centers_)
    return {**found, "iterations": model.n_iter_}


def knn(problem: Problem) -> Answer:
    rows, queries = upload(problem, problem.train, problem.queries)
    index = NearestNeighbors(n_neighbors=problem.params["k"]).fit(rows)
    distances, indices = index.kneighbors(queries)
    return problem.neighbours(**download(problem, indices=indices, distances=distances**2))


def svm(problem: Problem) -> Answer:
    rows, labels, queries = upload(problem, problem.train, problem.arrays["labels"], problem.queries)
    settings = {name: problem.params[name] for name in ("C", "kernel", "gamma", "degree", "coef0")}
    model = SVC(**settings).fit(rows, labels)
    enter(problem, "predict")
    return download(problem, labels=model.predict(queries))


def spectral(problem: Problem) -> Answer:
    (rows,) = upload(problem, problem.train)
    model = SpectralClustering(
        problem.params["k"],
        n_neighbors=problem.params["t"] + 1,  # it counts the row itself
        random_state=problem.small_seed,
    )
    return download(problem, labels=model.fit_predict(rows))


if __name__ == "__main__":
    rmm.reinitialize(pool_allocator=True, initial_pool_size=2**30)
    cupy.cuda.set_allocator(rmm_cupy_allocator)
    serve({"kmeans": kmeans, "knn": knn, "svm": svm, "spectral": spectral}, gpu=True)
