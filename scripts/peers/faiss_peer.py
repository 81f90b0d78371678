"""Faiss on the CPU as a contender."""

import faiss
from protocol import Answer, Problem, serve


def kmeans(problem: Problem) -> Answer:
    rows, cols = problem.train.shape
    problem.phase("train")
    # By default Faiss trains on a sample of 256 rows for each centre.
    model = faiss.Kmeans(
        cols, problem.params["k"], niter=problem.params["iters"], max_points_per_centroid=rows
    )
    model.train(problem.train, init_centroids=problem.arrays["start"])
    problem.phase("finish")
    distances, labels = model.assign(problem.train)
    return {"labels": labels, "centroids": model.centroids, "inertia": distances.sum(dtype=float)}


def knn(problem: Problem) -> Answer:
    problem.phase("search")
    # This is IndexFlatL2's search, without the index's copy of the rows.
    distances, indices = faiss.knn(problem.queries, problem.train, problem.params["k"])
    return problem.neighbours(indices, distances)


if __name__ == "__main__":
    serve({"kmeans": kmeans, "knn": knn})
