"""scikit-learn as a contender, for all six algorithms."""

from contextlib import suppress

import numpy as np
from protocol import Answer, Array, Problem, Unsupported, serve
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import BayesianGaussianMixture
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC


def kmeans(problem: Problem) -> Answer:
    # It stops as hetbench does: when no label changes, or by the same `tol`.
    model = KMeans(
        problem.params["k"],
        init=problem.arrays["start"],
        n_init=1,
        max_iter=problem.params["iters"],
        tol=problem.params["tol"],
    ).fit(problem.train)
    return {
        "labels": model.labels_,
        "centroids": model.cluster_centers_,
        "inertia": model.inertia_,
        "iterations": model.n_iter_,
    }


def knn(problem: Problem) -> Answer:
    problem.phase("search")
    index = NearestNeighbors(n_neighbors=problem.params["k"], n_jobs=problem.threads).fit(problem.train)
    distances, indices = index.kneighbors(problem.queries)
    return problem.neighbours(indices, distances**2)


def svm(problem: Problem) -> Answer:
    settings = {name: problem.params[name] for name in ("C", "kernel", "gamma", "degree", "coef0")}
    problem.phase("train")
    model = SVC(cache_size=1000, **settings).fit(problem.train, problem.arrays["labels"])
    problem.phase("predict")
    if problem.classes > 2:
        return {"labels": model.predict(problem.queries)}
    decision = model.decision_function(problem.queries)
    return {"labels": decision > 0, "decision": decision}


def scatters(problem: Problem, directions: Array) -> tuple[Array, Array]:
    """The training rows' scatter along each direction, between and within the classes."""
    labels = problem.arrays["labels"]
    images = problem.train @ directions.astype(np.float64)
    means = np.stack([images[labels == label].mean(axis=0) for label in range(problem.classes)])[labels]
    return ((means - images.mean(axis=0)) ** 2).sum(axis=0), ((images - means) ** 2).sum(axis=0)


def fit_lda(rows: Array, labels: Array) -> LinearDiscriminantAnalysis:
    # On tall data the covariance solver is the faster, but it cannot take a singular scatter.
    if len(rows) >= 20 * rows.shape[1]:
        with suppress(np.linalg.LinAlgError):
            return LinearDiscriminantAnalysis(solver="eigen").fit(rows, labels)
    return LinearDiscriminantAnalysis().fit(rows, labels)


def lda(problem: Problem) -> Answer:
    components = problem.params["components"]
    if components < min(problem.classes - 1, problem.train.shape[1]):
        raise Unsupported("scikit-learn classifies with all the components")
    problem.phase("train")
    model = fit_lda(problem.train, problem.arrays["labels"])
    problem.phase("predict")
    directions = model.scalings_[:, :components]
    # The model keeps only the eigenvalues' ratios, and scales its directions in its own way.
    return {
        "labels": model.predict(problem.queries),
        "eigenvalues": lambda: np.divide(*scatters(problem, directions)),
        "directions": lambda: directions / np.sqrt(scatters(problem, directions)[1]),
    }


def spectral(problem: Problem) -> Answer:
    model = SpectralClustering(
        problem.params["k"],
        affinity="nearest_neighbors",
        n_neighbors=problem.params["t"] + 1,  # it counts the row itself
        eigen_solver="lobpcg",  # the default factors the Laplacian, which fills in
        random_state=problem.small_seed,
        n_jobs=problem.threads,
    )
    return {"labels": model.fit_predict(problem.train)}


def dirichlet(problem: Problem) -> Answer:
    model = BayesianGaussianMixture(
        n_components=min(problem.params["max_clusters"], len(problem.train)),
        covariance_type="diag",
        weight_concentration_prior=problem.params["alpha"],
        max_iter=0,
        warm_start=True,
        random_state=problem.small_seed,
    )
    # Its k-means start is timed apart, so that the cost of a sweep can be read off.
    problem.phase("start")
    model.fit(problem.train)
    problem.phase("sweeps")
    model.set_params(max_iter=problem.params["iters"])
    return {"labels": model.fit_predict(problem.train), "iterations": model.n_iter_}


if __name__ == "__main__":
    serve({solver.__name__: solver for solver in (kmeans, knn, svm, lda, spectral, dirichlet)})
