"""Times scikit-learn's PCA on the rows of grey levels that train_bench wrote.

Prints the version, the seconds that it took, and the variances over n.
"""

import sys
import time

import numpy
import sklearn
from sklearn.decomposition import PCA


def main(path: str, count: int, components: int, solver: str) -> None:
    rows = numpy.fromfile(path, "uint8").reshape(count, -1).astype("float64")
    start = time.perf_counter()
    pca = PCA(components, svd_solver=solver, random_state=0).fit(rows)
    seconds = time.perf_counter() - start
    print(sklearn.__version__, seconds, *(pca.explained_variance_ * (count - 1) / count))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
