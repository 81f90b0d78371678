#!/usr/bin/env python3
"""Prints an atlas: a suite of shapes and kinds of data that a seed draws, each beside its peers."""

import argparse
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

MOST_VALUES = 4e8  # in the rows: 1.6 GB
MOST_WORK = 1.5e12  # pairs times columns, so that the slowest peer takes seconds
LEAST_COUNTED_COLS = 64  # below it, a peer's time goes on its distances and not on the product
MOST_NEIGHBOURS = 2e7
ITERATIONS = 10

KINDS = {
    "blobs": "blobs:",
    "overlapping blobs": "blobs:spread=0.3,",
    "embeddings": "blobs:decay=1,unit=1,",
    "tight clusters": "blobs:spread=25,unequal=1,widths=1,",
    "heavy tails": "blobs:tails=3,",
    "duplicates": "blobs:duplicates=0.33,",
    "log-normal columns": "blobs:skew=1.5,scales=4,",
    "zeros and ones": "blobs:ones=0.1,",
    "a curve": "curve:",
    "noise": "noise:",
}


class Dice:
    """Uses only `random()`, whose sequence for a seed is the same in every version of Python."""

    def __init__(self, seed: str) -> None:
        self.uniform = random.Random(seed).random

    def size(self, least: float, most: float, place: float | None = None) -> int:
        """A number of two digits, evenly spread in its logarithm. `place` is from 0 to 1."""
        value = least * (max(least, most) / least) ** (self.uniform() if place is None else place)
        return round(float(f"{value:.2g}"))

    def order(self, count: int) -> list[int]:
        return sorted(range(count), key=lambda _: self.uniform())

    def places(self, count: int) -> list[float]:
        """One from each of `count` equal parts of 0 to 1, so that no part of a range is missed."""
        return [(part + self.uniform()) / count for part in self.order(count)]


@dataclass
class Shape:
    rows: int
    cols: int
    params: dict[str, int | str]
    queries: int = 0
    classes: int = 0  # 0 leaves them to chance


def pairs(cols: int) -> float:
    return MOST_WORK / max(cols, LEAST_COUNTED_COLS)


def kmeans(dice: Dice, width: float, size: float) -> Shape:
    cols = dice.size(2, 4096, width)
    most_pairs = pairs(cols) / 2
    k = dice.size(2, min(65536, math.sqrt(most_pairs / 4)), size)
    rows = dice.size(max(1e4, 4 * k), min(1e7, MOST_VALUES / cols, most_pairs / k))
    return Shape(rows, cols, {"k": k, "init": "first", "iters": ITERATIONS})


def knn(dice: Dice, width: float, size: float) -> Shape:
    cols = dice.size(2, 4096, width)
    queries = dice.size(1, min(1e6, pairs(cols) / 1e4), size)
    rows = dice.size(1e4, min(1e7, MOST_VALUES / cols, pairs(cols) / queries))
    return Shape(rows, cols, {"k": dice.size(1, min(2048, MOST_NEIGHBOURS / queries))}, queries)


def spectral(dice: Dice, width: float, size: float) -> Shape:
    cols = dice.size(8, 1024, width)
    rows = dice.size(1e4, math.sqrt(4 * pairs(cols)), size)
    return Shape(rows, cols, {"k": dice.size(4, 32), "t": dice.size(8, 32)})


def svm(dice: Dice, width: float, size: float) -> Shape:
    """The more classes, the fewer rows: the peers' time grows with the pairs, and with the rows' square."""
    classes = dice.size(2, 30, size)
    return Shape(dice.size(1e4, 4e5 / classes), dice.size(4, 2048, width), {}, 2000, classes)


def lda(dice: Dice, width: float, size: float) -> Shape:
    cols, classes = dice.size(2, 4096, width), dice.size(2, 1000, size)
    return Shape(dice.size(1e4, min(1e7, MOST_VALUES / max(cols, classes))), cols, {}, classes=classes)


def dirichlet(dice: Dice, width: float, size: float) -> Shape:
    cols, clusters = dice.size(2, 512, width), dice.size(16, 256, size)
    rows = dice.size(1e5, min(1e7, MOST_VALUES / max(cols, clusters)))
    return Shape(rows, cols, {"max_clusters": clusters, "iters": 2 * ITERATIONS}, classes=clusters // 2)


@dataclass
class Family:
    draw: Callable[[Dice, float, float], Shape]
    count: int
    peers: list[str]
    kinds: list[str]
    classes_are_k: bool = False


# Where the peers use other methods, the data has classes to find, or else they would solve other problems.
FAMILIES = {
    "kmeans": Family(kmeans, 12, ["flashlib", "torch", "cuml"], list(KINDS)),
    "knn": Family(knn, 15, ["flashlib", "torch", "cuml"], list(KINDS)),
    "spectral": Family(spectral, 3, ["flashlib", "cuml"], ["blobs", "embeddings", "tight clusters"], True),
    "svm": Family(svm, 4, ["cuml", "torch"], ["blobs", "overlapping blobs", "embeddings", "heavy tails"]),
    "lda": Family(lda, 6, ["torch"], [kind for kind in KINDS if kind != "noise"]),
    "dirichlet": Family(dirichlet, 3, ["torch"], ["blobs", "embeddings", "tight clusters"]),
}


def experiments(algorithm: str, seed: int) -> Iterator[str]:
    """Each algorithm has dice of its own, so adding one leaves the others' shapes as they were."""
    family, dice = FAMILIES[algorithm], Dice(f"{algorithm} {seed}")
    widths, sizes = dice.places(family.count), dice.places(family.count)
    kinds = [family.kinds[i] for i in dice.order(len(family.kinds))]
    for number in range(family.count):
        shape, kind = family.draw(dice, widths[number], sizes[number]), kinds[number % len(kinds)]
        classes = shape.params["k"] if family.classes_are_k else shape.classes or dice.size(4, 1000)
        test = f",test={shape.queries}" if shape.queries else ""
        lines = [
            f"[{algorithm} {number + 1}, {kind}]",
            f"algo = {algorithm}",
            f"data = {KINDS[kind]}rows={shape.rows},cols={shape.cols},classes={classes}{test},seed={seed}",
            *(f"param = {name}={value}" for name, value in shape.params.items()),
            *(f"contender = {peer}=python3 {{peers}}/{peer}_peer.py" for peer in family.peers),
        ]
        yield "\n".join(lines)


def suite(seed: int) -> str:
    head = f"""; Written by scripts/atlas/draw.py {seed}. A peer's time counts however inexact its answer.
summary = Random shapes and kinds of data, beside the fastest libraries; needs a GPU and the peers' packages
variant = cuda
sampling-time = 0.3
warm-up-limit = 1
timeout = 300
tolerance = 0.99"""
    return "\n\n".join([head, *(text for algorithm in FAMILIES for text in experiments(algorithm, seed))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    print(suite(parser.parse_args().seed))
