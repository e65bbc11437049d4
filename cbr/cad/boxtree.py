"""A tree of boxes over triangles, for casting rays and finding nearest points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.compiled import inlined, kernel
from memory.designs import Floats, Ints

_LEAF = 4  # triangles in a leaf


class BoxTree(NamedTuple):
    """A complete binary tree: node 1 is the root, and node i has the children 2i and 2i + 1.

    `boxes[node]` is its low and high corner. Leaf j, which is node `len(leaves) + j`, holds the triangles `leaves[j]`.
    `spans[triangle]` is its first corner and the two sides that leave it.
    """

    boxes: Floats
    leaves: Ints
    spans: Floats


def build_tree(corners: Floats) -> BoxTree:
    """Halve the triangles `corners` (triangles, 3, 3) along their widest spread, a level at a time."""
    depth = max(int(np.ceil(np.log2(len(corners) / _LEAF))), 0)
    order = np.arange(-(-len(corners) // 2**depth) * 2**depth) % len(corners)  # repeats fill the last leaves
    low, high = corners.min(axis=1), corners.max(axis=1)
    for level in range(depth):
        rows = order.reshape(2**level, -1)
        centres = (low + high)[rows]
        along = centres[np.arange(len(rows)), :, centres.var(axis=1).argmax(axis=1)]
        order = np.take_along_axis(rows, along.argsort(axis=1, kind="stable"), axis=1)
    leaves = order.reshape(2**depth, -1)
    boxes = np.zeros((2 * len(leaves), 2, 3))
    boxes[len(leaves) :, 0], boxes[len(leaves) :, 1] = low[leaves].min(axis=1), high[leaves].max(axis=1)
    for level in reversed(range(depth)):
        children = boxes[2 ** (level + 1) : 2 ** (level + 2)].reshape(-1, 4, 3)
        boxes[2**level : 2 ** (level + 1)] = np.stack([children.min(axis=1), children.max(axis=1)], axis=1)
    spans = corners.copy()
    spans[:, 1:] -= corners[:, :1]
    return BoxTree(boxes, leaves, spans)


@inlined
def _row(array: Floats, i: int, j: int) -> tuple[float, float, float]:
    return array[i, j, 0], array[i, j, 1], array[i, j, 2]


@kernel
def _dot(a: tuple[float, ...], b: tuple[float, ...]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _cross(a: tuple[float, ...], b: tuple[float, ...]) -> tuple[float, float, float]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _less(a: tuple[float, ...], b: tuple[float, ...], times: float) -> tuple[float, float, float]:
    return a[0] - times * b[0], a[1] - times * b[1], a[2] - times * b[2]


@kernel
def _off_segment(offset: tuple[float, ...], side: tuple[float, ...]) -> tuple[float, float, float]:
    """The way to the point `offset` from the nearest point between the origin and `side`."""
    return _less(offset, side, min(max(_dot(offset, side) / (_dot(side, side) + 1e-300), 0.0), 1.0))


@kernel
def cast_rays(
    tree: BoxTree, rays: Floats, skip: float, faces: Ints, stops: NDArray[np.bool_], distances: Floats, triangles: Ints
) -> None:
    """Find the first triangle past `skip` on each of `rays` (rays, 2, 3): an origin and a unit direction.

    Triangle i stops a ray only if `stops[faces[i]]`. A miss is inf and -1.
    """
    boxes, leaves, spans = tree
    stack = np.empty(128, np.int64)
    for ray in range(len(rays)):
        origin, way = _row(rays, ray, 0), _row(rays, ray, 1)
        inverse = 1 / (way[0] + 1e-300), 1 / (way[1] + 1e-300), 1 / (way[2] + 1e-300)
        best, found, top = np.inf, -1, 1
        stack[0] = 1
        while top:
            top -= 1
            node, enter, leave = stack[top], 0.0, best
            for axis in range(3):
                low = (boxes[node, 0, axis] - skip - origin[axis]) * inverse[axis]
                high = (boxes[node, 1, axis] + skip - origin[axis]) * inverse[axis]
                enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
            if enter > leave:
                continue
            if node < len(leaves):
                ahead = _dot(_less(_row(boxes, 2 * node, 0), _row(boxes, 2 * node + 1, 0), 1.0), way) > 0
                stack[top], stack[top + 1] = 2 * node + 1 - ahead, 2 * node + ahead
                top += 2
                continue
            for place in range(leaves.shape[1]):
                triangle = leaves[node - len(leaves), place]
                if not stops[faces[triangle]]:
                    continue
                # Möller and Trumbore's test, a little generous so that no ray slips between two triangles.
                first, second = _row(spans, triangle, 1), _row(spans, triangle, 2)
                offset = _less(origin, _row(spans, triangle, 0), 1.0)
                p, q = _cross(way, second), _cross(offset, first)
                scale = 1 / _dot(first, p)
                u, v, distance = _dot(offset, p) * scale, _dot(way, q) * scale, _dot(second, q) * scale
                if u >= -1e-9 and v >= -1e-9 and u + v <= 1 + 1e-9 and skip < distance < best:
                    best, found = distance, triangle
        distances[ray], triangles[ray] = best, found


@kernel
def find_nearest(tree: BoxTree, points: Floats, offsets: Floats) -> None:
    """Find the way to each of `points` from the nearest point of any triangle."""
    boxes, leaves, spans = tree
    stack, gaps = np.empty(128, np.int64), np.empty(128)
    for row in range(len(points)):
        point = points[row, 0], points[row, 1], points[row, 2]
        best, top = np.inf, 1
        stack[0], gaps[0] = 1, 0.0
        while top:
            top -= 1
            node = stack[top]
            if gaps[top] >= best:
                continue
            if node < len(leaves):
                left = right = 0.0
                for axis in range(3):
                    at = point[axis]
                    left += max(boxes[2 * node, 0, axis] - at, at - boxes[2 * node, 1, axis], 0.0) ** 2
                    right += max(boxes[2 * node + 1, 0, axis] - at, at - boxes[2 * node + 1, 1, axis], 0.0) ** 2
                stack[top], gaps[top] = 2 * node + (left < right), max(left, right)
                stack[top + 1], gaps[top + 1] = 2 * node + (left >= right), min(left, right)
                top += 2
                continue
            for place in range(leaves.shape[1]):
                triangle = leaves[node - len(leaves), place]
                first, second = _row(spans, triangle, 1), _row(spans, triangle, 2)
                offset, normal = _less(point, _row(spans, triangle, 0), 1.0), _cross(first, second)
                height, scale = _dot(offset, normal), 1 / _dot(normal, normal)
                if height * height * scale >= best:
                    continue
                u, v = _dot(_cross(offset, second), normal) * scale, _dot(_cross(first, offset), normal) * scale
                if u >= 0 and v >= 0 and u + v <= 1:
                    way = _less((0.0, 0.0, 0.0), normal, -height * scale)
                else:
                    way = _off_segment(_less(offset, first, 1.0), _less(second, first, 1.0))
                    for other in (_off_segment(offset, first), _off_segment(offset, second)):
                        if _dot(other, other) < _dot(way, way):
                            way = other
                if _dot(way, way) < best:
                    best = _dot(way, way)
                    offsets[row, 0], offsets[row, 1], offsets[row, 2] = way
