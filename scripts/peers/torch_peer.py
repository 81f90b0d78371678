"""Plain PyTorch on a GPU as a contender: matrix products in blocks."""

from collections.abc import Iterator

import torch
from protocol import Answer, Problem, serve, wants_float32
from torch import Tensor
from torch_dirichlet import dirichlet
from torch_gpu import download, upload
from torch_svm import svm

BLOCK_VALUES = 2**28


def scores(queries: Tensor, references: Tensor) -> Iterator[Tensor]:
    """Blocks of rows of the squared distances, less each query's own squared length."""
    torch.backends.cuda.matmul.allow_tf32 = not wants_float32()
    lengths = torch.linalg.vector_norm(references, dim=1).square()
    for block in queries.split(max(BLOCK_VALUES // len(references), 1)):
        yield torch.addmm(lengths, block, references.T, alpha=-2)


def nearest(queries: Tensor, references: Tensor) -> Tensor:
    return torch.cat([block.argmin(dim=1) for block in scores(queries, references)])


def kmeans(problem: Problem) -> Answer:
    rows, centres = upload(problem, problem.train, problem.arrays["start"])
    labels = nearest(rows, centres)
    for _ in range(problem.params["iters"]):
        sizes = torch.bincount(labels, minlength=len(centres))[:, None]
        sums = torch.zeros_like(centres).index_add_(0, labels, rows)
        centres = torch.where(sizes > 0, sums / sizes, centres)
        previous, labels = labels, nearest(rows, centres)
        if torch.equal(labels, previous):
            break
    return download(problem, labels=labels, centroids=centres)


def knn(problem: Problem) -> Answer:
    rows, queries = upload(problem, problem.train, problem.queries)
    best = [block.topk(problem.params["k"], largest=False) for block in scores(queries, rows)]
    distances = torch.cat([block.values for block in best]) + queries.square().sum(dim=1, keepdim=True)
    indices = torch.cat([block.indices for block in best])
    return problem.neighbours(**download(problem, indices=indices, distances=distances.clamp_(min=0)))


def lda(problem: Problem) -> Answer:
    """As `method=lowrank`: the eigenproblem has a row for each class or each column, whichever are fewer."""
    rows, labels, queries = upload(problem, problem.train, problem.arrays["labels"], problem.queries)
    rows = rows.double()
    sizes = torch.bincount(labels, minlength=problem.classes).double()
    sums = rows.new_zeros(problem.classes, rows.shape[1]).index_add_(0, labels, rows)
    means = sums / sizes.clamp(min=1)[:, None]
    mean = sizes @ means / len(rows)
    spread = (means - mean) * sizes.sqrt()[:, None]
    rows -= means[labels]
    within = rows.T @ rows
    total = within.diagonal() + spread.square().sum(dim=0)
    within.diagonal().add_(problem.params["ridge"] * torch.where(total > 0, total, 1))

    factor = torch.linalg.cholesky(within)
    reduced = torch.linalg.solve_triangular(factor, spread.T, upper=False)
    few_classes = problem.classes <= len(reduced)
    values, vectors = torch.linalg.eigh(reduced.T @ reduced if few_classes else reduced @ reduced.T)
    leading = slice(-problem.params["components"], None)
    values, vectors = values[leading].flip(0), vectors[:, leading].flip(1)
    if few_classes:
        vectors = reduced @ vectors / values.sqrt()
    directions = torch.linalg.solve_triangular(factor.T, vectors, upper=True)

    freedom, centres = max(len(rows) - problem.classes, 1), (means - mean) @ directions
    weights = freedom * directions @ centres.T
    biases = sizes.log() - freedom / 2 * centres.square().sum(dim=1) - mean @ weights
    predicted = torch.addmm(biases, queries.double(), weights).argmax(dim=1)
    return download(problem, eigenvalues=values, directions=directions, labels=predicted)


if __name__ == "__main__":
    serve({solver.__name__: solver for solver in (kmeans, knn, svm, lda, dirichlet)}, gpu=True)
