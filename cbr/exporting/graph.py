"""The history and the cluster tree as graphs, for networkx and for the tools that read GraphML or node-link JSON."""

import io
import json
import re

import networkx as nx
import numpy as np

from cbr.postmortem.counts import EpisodeCounts
from cbr.similar.clusters import Cluster
from memory.episodes.history import CastingHistory
from memory.episodes.log import NONE
from memory.errors import LimitError

MAX_ELEMENTS = 500_000
"""Nodes and edges together: far more than any viewer lays out."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def history_graph(history: CastingHistory, least: int) -> nx.DiGraph:
    """Feature → defect → cause → cure; defect → cure where no cause was noted.

    A feature is joined to a defect if at least `least` parts had both, and that is more than their rates would bring.
    """
    graph, log = nx.DiGraph(), history.log

    def node(kind: str, name: str | None, **facts: int) -> str:
        graph.add_node(f"{kind}: {name}", kind=kind, label=name, **facts)
        return f"{kind}: {name}"

    for defect in np.unique(log.defect[history.defect_episodes]).tolist():
        node("defect", history.defect_names[defect], parts=history.defect_counts.item(defect))
    uncaused = history.defect_episodes[log.cause[history.defect_episodes] == NONE]
    for rows, source, target in [
        (history.defect_episodes, "defect", "cause"),
        (history.defect_episodes, "cause", "cure"),
        (uncaused, "defect", "cure"),
    ]:
        counts_by_pair = EpisodeCounts.of(history, rows, source, target)
        _check_size(graph, 2 * len(counts_by_pair.keys), "least")
        for key, counts in zip(counts_by_pair.keys.tolist(), counts_by_pair.by_outcome.T.tolist(), strict=True):
            outcomes = dict(zip(("worked", "failed", "unverified"), counts, strict=True)) if target == "cure" else {}
            ends = node(source, log.name(source, key >> 32)), node(target, log.name(target, key & 0xFFFFFFFF))
            graph.add_edge(*ends, episodes=sum(counts), **outcomes)

    designs = history.index.base.designs
    features = designs.feature_matrix()
    had = history.case_defects.matrix(len(history.defect_counts)).astype(float)
    both, having = (features.T @ had).tocoo(), designs.frequencies
    lift = both.data * len(designs) / (having[both.row] * history.defect_counts[both.col])
    kept = (both.data >= least) & (lift > 1)
    _check_size(graph, kept.sum(), "least")
    for feature, defect, parts, times in zip(
        *(c[kept].tolist() for c in (both.row, both.col, both.data, lift)), strict=True
    ):
        source = node("feature", designs.feature_names[feature], parts=having.item(feature))
        graph.add_edge(source, node("defect", history.defect_names[defect]), parts=int(parts), lift=round(times, 3))
    return graph


def tree_graph(root: Cluster, depth: int | None) -> nx.DiGraph:
    """Cluster → child, and → its nearest clusters. At the bottom of the tree, cluster → part."""
    graph, level, reached = nx.DiGraph(), [root], 0
    while level:
        _check_size(graph, 2 * len(level), "depth")
        for cluster in level:
            facts = {"label": cluster.name, "radius": cluster.radius, "size": cluster.size}
            graph.add_node(name := f"cluster: {cluster.id}", kind="cluster", centre="; ".join(cluster.centre), **facts)
            if cluster.parent:
                graph.add_edge(f"cluster: {cluster.parent.id}", name, kind="child")
            for other, distance in cluster.neighbours:
                graph.add_edge(name, f"cluster: {other.id}", kind="nearest", distance=distance)
        if reached == depth:
            break
        leaves = [cluster for cluster in level if not cluster.children]
        _check_size(graph, 2 * sum(leaf.size for leaf in leaves), "depth")
        for leaf in leaves:
            for part in leaf.parts:
                graph.add_node(f"part: {part}", kind="part", label=part)
                graph.add_edge(f"cluster: {leaf.id}", f"part: {part}", kind="member")
        level, reached = [child for cluster in level for child in cluster.children], reached + 1
    return graph


def graph_bytes(graph: nx.DiGraph, format: str) -> bytes:
    if format == "json":
        return json.dumps(nx.node_link_data(graph, edges="edges")).encode()
    stream = io.BytesIO()
    nx.write_graphml_xml(graph, stream)
    return _NOT_XML.sub("\ufffd", stream.getvalue().decode()).encode()  # ElementTree would let them through


def _check_size(graph: nx.DiGraph, more: int, option: str) -> None:
    if len(graph) + graph.number_of_edges() + more > MAX_ELEMENTS:
        raise LimitError.at(option, f"the graph would have over {MAX_ELEMENTS:,} nodes and edges; narrow it")
