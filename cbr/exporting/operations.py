"""Records as tables and graphs."""

from typing import TYPE_CHECKING, get_args

from cbr.base import Operations
from cbr.exporting.results import GraphFormat, GraphKind
from cbr.importing.results import TABLES, TableName
from memory import limits

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


class ExportOperations(Operations):
    def export(self, table: TableName) -> "pd.DataFrame":
        """All parts, episodes, prices or demand, as a table that imports back unchanged."""
        from cbr.exporting.tables import export_table

        limits.check_choice("table", table, TABLES)
        with self._store.reading() as db:
            return export_table(db, table)

    def graph(self, kind: GraphKind = "history", *, least: int = 3, depth: int | None = None) -> "nx.DiGraph":
        """The `history` as a graph of features, defects, causes and cures; or the cluster `tree`, down to `depth`.

        A feature is joined to a defect if they went together more than by chance, on at least `least` parts.
        """
        from cbr.exporting.graph import history_graph, tree_graph
        from cbr.similar.clusters import Cluster
        from memory.catalogue import CATALOGUE
        from memory.episodes.history import HISTORY

        limits.check_choice("kind", kind, get_args(GraphKind))
        limits.check_whole("least", least, 1)
        if kind == "tree":
            root = Cluster(self._cache.get(CATALOGUE).live_tree, 0)
            return tree_graph(root, None if depth is None else limits.check_whole("depth", depth, 0))
        with self._cache.reading() as source:
            return history_graph(source.get(HISTORY), least)

    def export_graph(
        self, kind: GraphKind = "history", format: GraphFormat = "json", *, least: int = 3, depth: int | None = None
    ) -> bytes:
        """The graph of the `history` or of the cluster `tree`, as GraphML or as networkx's node-link JSON."""
        from cbr.exporting.graph import graph_bytes

        limits.check_choice("format", format, get_args(GraphFormat))
        return graph_bytes(self.graph(kind, least=least, depth=depth), format)
