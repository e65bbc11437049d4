"""The best matches so far, as a compiled heap of scores and designs that keeps its worst at the top."""

from numpy.typing import NDArray

from memory.compiled import inlined, kernel


@inlined
def beats(score: float, design: int, other_score: float, other_design: int) -> bool:
    return (score > other_score) | ((score == other_score) & (design < other_design))


@inlined
def empty_heap(scores: NDArray, designs: NDArray) -> None:
    """Fill it with scores of zero, which only a part with something in common can beat."""
    for at in range(len(scores)):
        scores[at], designs[at] = 0.0, -1


@kernel
def replace_worst(scores: NDArray, designs: NDArray, size: int, score: float, design: int) -> None:
    """Put a match at the top, and let it sink to its place."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and beats(scores[child], designs[child], scores[child + 1], designs[child + 1]):
            child += 1
        if not beats(score, design, scores[child], designs[child]):
            break
        scores[at], designs[at] = scores[child], designs[child]
        at = child
    scores[at], designs[at] = score, design


@kernel
def sort_heap(scores: NDArray, designs: NDArray) -> int:
    """Put the best first, and count the matches."""
    found = 0
    for size in range(len(scores) - 1, -1, -1):  # heapsort leaves the worst last
        score, last = scores[size], designs[size]
        scores[size], designs[size] = scores[0], designs[0]
        found += designs[size] >= 0
        if size:
            replace_worst(scores, designs, size, score, last)
    return found
