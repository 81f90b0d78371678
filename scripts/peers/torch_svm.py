"""The PyTorch contender's SVM: a pivoted Cholesky factor, then Mehrotra's method, all in float64."""

import torch
from protocol import Answer, Problem, Unsupported
from torch import Tensor
from torch_gpu import download, enter, upload

GAP = 1e-7
Step = tuple[Tensor, Tensor, Tensor, Tensor]  # of alpha, the bias, and the multipliers of alpha's bounds


def factorise(rows: Tensor, gamma: float, rank: int) -> tuple[Tensor, Tensor]:
    """The pivots, and the transpose of G, where the kernel matrix is about G times its transpose."""
    lengths = rows.square().sum(dim=1)
    columns, residuals = rows.new_empty(rank, len(rows)), torch.ones_like(lengths)
    pivots: list[int] = []
    while len(pivots) < rank and residuals[pivot := int(residuals.argmax())] > 1e-12:
        earlier = columns[: len(pivots)]
        kernel = (gamma * (2 * (rows @ rows[pivot]) - lengths - lengths[pivot])).exp()
        columns[len(pivots)] = (kernel - earlier[:, pivot] @ earlier) / residuals[pivot].sqrt()
        residuals -= columns[len(pivots)].square()
        pivots.append(pivot)
    return torch.tensor(pivots), columns[: len(pivots)]


class Solver:
    def __init__(self, problem: Problem, h: Tensor, y: Tensor) -> None:
        self.problem, self.h, self.y, self.cost = problem, h, y, problem.params["C"]
        self.alpha, self.bias = torch.full_like(y, self.cost / 2), y.new_zeros(())
        self.lower, self.upper = torch.ones_like(y), torch.ones_like(y)

    def iterate(self) -> bool:
        """Takes a step, unless it has converged."""
        h, y, alpha, lower, upper = self.h, self.y, self.alpha, self.lower, self.upper
        room, w = self.cost - alpha, h @ alpha
        gradient = w @ h - 1 + self.bias * y
        gap = lower @ alpha + upper @ room
        if gap < GAP * (alpha.sum() - w @ w / 2).abs() and (gradient - lower + upper).abs().max() < 1e-4:
            return True
        weights = 1 / (lower / alpha + upper / room)
        enter(self.problem, "newton-matrix")
        matrix = (h * weights) @ h.T
        enter(self.problem, "newton-step")
        matrix.diagonal().add_(1)
        factor = torch.linalg.cholesky(matrix)

        def solve(right: Tensor) -> Tensor:
            return weights * (right - torch.cholesky_solve(h @ (weights * right)[:, None], factor)[:, 0] @ h)

        def direction(below: Tensor, above: Tensor) -> Step:
            free = solve(below / alpha - above / room - gradient)
            bias = y @ (free + alpha) / (y @ along_y)
            step = free - bias * along_y
            return step, bias, (below - lower * step) / alpha - lower, (above + upper * step) / room - upper

        def reach(step: Step) -> Tensor:
            shrinking = torch.stack([-step[0] / alpha, step[0] / room, -step[2] / lower, -step[3] / upper])
            return 0.995 / shrinking.max().clamp(min=0.995)

        along_y = solve(y)
        trial = direction(torch.zeros_like(y), torch.zeros_like(y))
        move, _, below, above = (reach(trial) * part for part in trial)
        aim = (((lower + below) @ (alpha + move) + (upper + above) @ (room - move)) / gap) ** 3 * gap
        aim /= 2 * len(y)
        step = direction(aim - trial[0] * trial[2], aim + trial[0] * trial[3])
        length = reach(step)
        for value, change in zip((alpha, self.bias, lower, upper), step, strict=True):
            value.add_(length * change)
        return False


def svm(problem: Problem) -> Answer:
    if problem.classes != 2 or problem.params["kernel"] != "rbf":
        raise Unsupported("its SVM has two classes and the rbf kernel")
    rows, labels, queries = upload(problem, problem.train, problem.arrays["labels"], problem.queries)
    rows, y, gamma = rows.double(), 2 * labels.double() - 1, problem.params["gamma"]
    pivots, h = factorise(rows, gamma, min(problem.params["rank"], len(rows)))
    pivot_rows = h[:, pivots]
    solver, iterations = Solver(problem, h.mul_(y), y), 0
    enter(problem, "newton-step")
    while not (converged := solver.iterate()) and iterations < problem.params["iters"]:
        iterations += 1
    enter(problem, "predict")
    beta = torch.linalg.solve_triangular(pivot_rows, h @ solver.alpha[:, None], upper=True)[:, 0]
    decision = torch.cdist(queries.double(), rows[pivots]).square_().mul_(-gamma).exp_() @ beta + solver.bias
    answer = download(problem, labels=decision > 0, decision=decision)
    return {**answer, "iterations": iterations, "converged": converged}
