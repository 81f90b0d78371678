"""The PyTorch contender's Dirichlet: blocked Gibbs sweeps from random rows, with no merges or splits."""

from collections.abc import Callable
from functools import cache

import torch
from protocol import Answer, Problem, wants_float32
from torch import Tensor
from torch.distributions import Beta, Gamma
from torch_gpu import download, enter, upload

Sums = tuple[Tensor, Tensor, Tensor]  # the labels, each cluster's size, and the sums of its rows' features


def label_and_sum(features: Tensor, slopes: Tensor, constants: Tensor) -> Sums:
    """One random number a row is cheaper than Gumbel noise, and a one-hot product than `index_add`."""
    scores = features @ slopes.T + constants
    running = (scores - scores.amax(dim=1, keepdim=True)).exp()
    targets = running.sum(dim=1, keepdim=True) * torch.rand(len(features), 1, device=features.device)
    labels = (running.cumsum(dim=1) < targets).sum(dim=1).clamp(max=len(slopes) - 1)
    members = (labels[:, None] == torch.arange(len(slopes), device=labels.device)).float()
    return labels, members.sum(dim=0), members.T @ features


@cache
def compiled() -> Callable[[Tensor, Tensor, Tensor], Sums]:
    step: Callable[[Tensor, Tensor, Tensor], Sums] = torch.compile(label_and_sum, dynamic=False)
    return step


def dirichlet(problem: Problem) -> Answer:
    (rows,) = upload(problem, problem.train)
    torch.manual_seed(problem.small_seed)
    torch.backends.cuda.matmul.allow_tf32 = not wants_float32()
    clusters, cols = problem.params["max_clusters"], rows.shape[1]
    rows = (rows - rows.mean(dim=0)) / rows.std(dim=0).clamp(min=1e-30)
    features = torch.cat([rows, rows.square()], dim=1)
    means = rows[torch.randint(len(rows), (clusters,))]
    precisions, log_weights = torch.ones_like(means), rows.new_zeros(clusters)
    enter(problem, "sweeps")
    for _ in range(problem.params["iters"]):
        constants = log_weights + (precisions.log() - precisions * means.square()).sum(dim=1) / 2
        slopes = torch.cat([precisions * means, -precisions / 2], dim=1)
        labels, sizes, moments = compiled()(features, slopes, constants)
        sums, squares = moments.split(cols, dim=1)

        # A normal-gamma prior at the origin. Validating a distribution would wait for the GPU.
        strength = sizes[:, None] + 0.01
        spread = (squares - sums.square() / strength).clamp(min=0)
        precisions = Gamma(1 + sizes[:, None] / 2, 0.1 + spread / 2, validate_args=False).sample()
        means = sums / strength + torch.randn_like(sums) * (strength * precisions).rsqrt()
        later = (sizes.sum() - sizes.cumsum(dim=0)).clamp(min=0)
        sticks = Beta(1 + sizes, problem.params["alpha"] + later, validate_args=False).sample()
        log_weights = sticks.log() + (-sticks).log1p().cumsum(dim=0) - (-sticks).log1p()
    return download(problem, labels=labels)
