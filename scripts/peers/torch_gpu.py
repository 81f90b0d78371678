"""Moves a problem to the GPU and its results back, in the phases that compute_seconds leaves out."""

import torch
from protocol import Array, Problem, Unsupported


def enter(problem: Problem, phase: str) -> None:
    """Begins a phase once the GPU has finished the last."""
    torch.cuda.synchronize()
    problem.phase(phase)


def upload(problem: Problem, *arrays: Array) -> list[torch.Tensor]:
    if not torch.cuda.is_available():
        raise Unsupported("PyTorch finds no GPU")
    problem.phase("upload")
    distinct = {id(array): array for array in arrays}  # the queries may be the training rows
    tensors = {key: torch.from_numpy(array).cuda() for key, array in distinct.items()}
    enter(problem, "compute")
    return [tensors[id(array)] for array in arrays]


def download(problem: Problem, **tensors: torch.Tensor) -> dict[str, Array]:
    enter(problem, "download")
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
