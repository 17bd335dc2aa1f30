"""Times FAISS's flat index on the rows and queries that search_bench wrote.

Prints the version; the milliseconds of each single query; those of each batch,
per query; and the ten nearest rows of every query. A line each.
"""

import importlib
import sys
import time

faiss = importlib.import_module("faiss")
numpy = importlib.import_module("numpy")


def main(path: str, metric: str, size: int, batch: int, singles: int) -> None:
    vectors = numpy.memmap(path, "float32", "r").reshape(-1, size)
    queries = numpy.array(vectors[:batch])
    flat = faiss.IndexFlatIP if metric == "cosine" else faiss.IndexFlatL2
    index = flat(size)
    index.add(vectors[batch:])

    def milliseconds(first: int, count: int) -> float:
        start = time.perf_counter()
        index.search(queries[first:first + count], 10)
        return (time.perf_counter() - start) * 1000 / count

    nearest = index.search(queries, 10)[1]
    print(faiss.__version__)
    print(*(milliseconds(i, 1) for i in range(singles)))
    print(*(milliseconds(0, batch) for _ in range(2)))
    print(*nearest.ravel())


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
