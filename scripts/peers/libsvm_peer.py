"""LIBSVM as a contender, through its own Python interface."""

import numpy as np
from libsvm.svmutil import svm_predict, svm_train
from protocol import Answer, Problem, serve
from scipy.sparse import csr_matrix

KERNELS = {"linear": 0, "poly": 1, "rbf": 2}


def svm(problem: Problem) -> Answer:
    options = "-q -m 1000 -c {C} -g {gamma} -d {degree} -r {coef0}".format(**problem.params)
    options += f" -t {KERNELS[problem.params['kernel']]}"
    problem.phase("train")
    # The interface converts dense rows value by value, in Python.
    model = svm_train(problem.arrays["labels"], csr_matrix(problem.train), options)
    problem.phase("predict")
    labels, _, values = svm_predict([], csr_matrix(problem.queries), model, "-q")
    if problem.classes > 2:
        return {"labels": labels}
    # A value is positive for the class that LIBSVM met first.
    sign = 1 if model.get_labels()[0] == 1 else -1
    return {"labels": labels, "decision": lambda: sign * np.ravel(values)}


if __name__ == "__main__":
    serve({"svm": svm})
