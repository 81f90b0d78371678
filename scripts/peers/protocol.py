"""The contender's side of the protocol in docs/contenders.md."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# Arrays become NAME.npy, and numbers go into summary.json. A function is called only then, untimed: it is
# for putting a result into hetbench's form, never for the library's own work.
Answer = dict[str, Any]


class Unsupported(Exception):
    """Skips the case, with this message as the reason."""


class Channel:
    """Takes standard output for itself, so that whatever a library prints goes to standard error."""

    def __init__(self) -> None:
        self.descriptor = os.dup(1)
        os.dup2(2, 1)

    def say(self, line: str) -> None:
        os.write(self.descriptor, f"{line}\n".encode())


@dataclass
class Problem:
    params: dict[str, Any]
    seed: int
    threads: int
    classes: int
    arrays: dict[str, Array]
    channel: Channel

    @property
    def train(self) -> Array:
        return self.arrays["train"]

    @property
    def queries(self) -> Array:
        return self.arrays.get("test", self.train)

    @property
    def small_seed(self) -> int:
        return self.seed % 2**31

    def phase(self, name: str) -> None:
        self.channel.say(f"phase {name}")

    def neighbours(self, indices: Array, distances: Array) -> Answer:
        """A KNN answer. The vote is untimed, since a library must not be charged for this script's."""
        answer: Answer = {"neighbors": indices, "distances": distances}
        if self.classes:
            answer["labels"] = lambda: self.vote(indices)
        return answer

    def vote(self, indices: Array) -> Array:
        """Ties go to the lower class."""
        cells = self.arrays["labels"][indices] + self.classes * np.arange(len(indices))[:, None]
        votes = np.bincount(cells.ravel(), minlength=len(indices) * self.classes)
        return np.asarray(votes.reshape(-1, self.classes).argmax(axis=1))


Solver = Callable[[Problem], Answer]


def write(answer: Answer, folder: Path) -> None:
    summary = {}
    for name, given in answer.items():
        value = np.asarray(given() if callable(given) else given)
        if value.ndim:
            np.save(folder / f"{name}.npy", value)
        else:
            summary[name] = value.item()
    (folder / "summary.json").write_text(json.dumps(summary))


def converse(solvers: dict[str, Solver], gpu: bool, folder: Path, channel: Channel) -> None:
    case = json.loads((folder / "problem.json").read_text())
    if case["algorithm"] not in solvers:
        raise Unsupported(f"it has only {', '.join(solvers)}")
    arrays = {path.stem: np.load(path) for path in folder.glob("*.npy")}
    problem = Problem(case["params"], case["seed"], case["threads"], case["classes"], arrays, channel)
    answer: Answer = {}
    channel.say("ready gpu" if gpu else "ready")
    for request in sys.stdin:
        if request == "run\n":
            answer = solvers[case["algorithm"]](problem)
        else:
            write(answer, folder / "answer")
        channel.say("done")


def wants_float32() -> bool:
    """Whether the command says `float32`, for data on which a library's fastest precision goes wrong."""
    return sys.argv[1:-1] == ["float32"]


def serve(solvers: dict[str, Solver], gpu: bool = False) -> None:
    """Answers hetbench's requests with the solver of the case's algorithm."""
    if len(sys.argv) != 2 + wants_float32():
        sys.exit(f"hetbench starts this program: hetbench run --contender 'NAME=python3 {sys.argv[0]}'")
    channel = Channel()
    try:
        converse(solvers, gpu, Path(sys.argv[-1]), channel)
    except Unsupported as reason:
        channel.say(f"unsupported {reason}")
