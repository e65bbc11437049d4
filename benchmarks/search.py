"""Import, rebuild and `similar` at 100,000 and 1M parts, beside a numpy inverted index.

With `pip install faiss-cpu bblean`, FAISS's flat binary scan and BitBIRCH-Lean run too. Set OMP_NUM_THREADS=1.
"""

import statistics
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.common import median_time, report, scratch_book, synthetic_parts, timed
from cbr import Castbook

QUERIES = 200


def inverted_index(matrix: csr_array) -> Callable[[np.ndarray], np.ndarray]:
    columns, sizes = matrix.tocsc(), np.diff(matrix.indptr)

    def best(query: np.ndarray) -> np.ndarray:
        rows = np.concatenate([columns.indices[columns.indptr[f] : columns.indptr[f + 1]] for f in query])
        shared = np.bincount(rows, minlength=len(sizes))
        scores = shared / (sizes + len(query) - shared)
        top = np.flatnonzero(scores >= np.partition(scores, -10)[-10])
        return top[np.argsort(-scores[top], kind="stable")[:10]]

    return best


def as_bits(matrix: csr_array) -> np.ndarray:
    blocks = range(0, matrix.shape[0], 20_000)
    return np.vstack([np.packbits(matrix[first : first + 20_000].toarray() > 0, axis=1) for first in blocks])


def compare_search(book: Castbook, parts: pd.DataFrame, queries: list[list[str]], matrix: csr_array) -> None:
    stored, asked = matrix[QUERIES:], matrix[:QUERIES]
    ours, best = median_time(book.similar, queries), inverted_index(stored)
    numbers = np.split(asked.indices, asked.indptr[1:-1])
    same = sum(
        [match.part for match in book.similar(query).matches] == parts.part.iloc[best(row)].tolist()
        for query, row in zip(queries, numbers, strict=True)
    )
    report("  similar, median", f"{ours * 1e3:.3f} ms")
    report("  the same ten, in order, as the inverted index", f"{same} of {QUERIES}", "all")
    report("  numpy inverted index takes", f"{median_time(best, numbers) / ours:.0f}x", "20x at 1M")
    if find_spec("faiss"):
        import faiss

        index = faiss.IndexBinaryFlat(512)
        index.add(as_bits(stored))
        theirs = median_time(lambda bits: index.search(bits[None], 10), as_bits(asked))
        report("  FAISS flat binary scan takes", f"{theirs / ours:.0f}x", "10x at 1M")


def compare_tree_search(book: Castbook, queries: list[list[str]]) -> None:
    exact = [book.similar(query, limit=1).matches[0].similarity for query in queries]
    for degree in ("very", "fairly", "partly"):
        answers = [book.similar(query, limit=1, search="tree", degree=degree) for query in queries]
        found = statistics.mean(a.matches[0].similarity == best for a, best in zip(answers, exact, strict=True))
        visited = statistics.mean(answer.visited for answer in answers)
        report(f"  tree search, {degree} similar: finds the best / visits", f"{found:.0%} / {visited:.1%}", "90%")


def run(count: int) -> float:
    print(f"{count:,} parts")
    everything = synthetic_parts(count + QUERIES, seed=count)
    lists, parts = everything.features.str.split(";").tolist(), everything[QUERIES:]
    matrix = csr_array(MultiLabelBinarizer(sparse_output=True).fit_transform(lists).astype(np.int8))
    queries = lists[:QUERIES]
    del lists
    with scratch_book() as book:
        report("  import", f"{timed(lambda: book.import_parts(parts))[0]:.1f} s", "30 s at 1M")
        seconds = timed(book.rebuild)[0]
        report("  rebuild", f"{seconds:.2f} s")
        if find_spec("bblean") and count <= 100_000:
            import bblean

            birch, bits = (
                bblean.BitBirch(threshold=0.4, branching_factor=50, merge_criterion="diameter"),
                as_bits(matrix),
            )
            report("  BitBIRCH-Lean takes", f"{timed(lambda: birch.fit(bits, n_features=512))[0] / seconds:.1f}x", "2x")
        compare_search(book, parts, queries, matrix)
        compare_tree_search(book, queries)
    return seconds


if __name__ == "__main__":
    with scratch_book() as warm:  # compiles the kernels
        warm.import_parts(synthetic_parts(500))
        warm.similar(["feature 1"])
    small, large = run(100_000), run(1_000_000)
    report("rebuild of 1M over 100,000", f"{large / small:.1f}x", "at most 15x")
