import io
import json

import networkx as nx
import pytest

from tests.predict.shops import cast

THIN = ["alloy: iron", "thin wall", "boss", "rib", "slot"]


def test_the_graph_leads_from_a_feature_to_a_cure(shop):
    graph = shop.graph()
    misruns = shop.episodes(defect="misrun", limit=1000).episodes
    thin = sum("thin wall" in shop.part(episode.part).features for episode in misruns)

    assert nx.shortest_path(graph, "feature: thin wall", "cure: pour hotter")[1:3] == [
        "defect: misrun",
        "cause: cold metal",
    ]
    assert graph.edges["feature: thin wall", "defect: misrun"]["parts"] == thin
    assert graph.edges["cause: cold metal", "cure: pour hotter"]["worked"] == shop.episodes(cure="pour hotter").total
    assert "feature: thin wall" not in shop.graph(least=thin + 1)


def test_the_tree_graph_holds_every_part_once(shop):
    graph = shop.graph("tree")
    tree = graph.edge_subgraph((a, b) for a, b, kind in graph.edges(data="kind") if kind != "nearest")

    assert nx.is_arborescence(tree)
    assert sum(kind == "part" for _, kind in graph.nodes(data="kind")) == 400
    assert len(shop.graph("tree", depth=1)) == 1 + len(shop.tree().children)


@pytest.mark.parametrize("kind", ["history", "tree"])
def test_both_formats_read_back_whatever_the_text(book, kind):
    cast(book, "<A&1>", ['rib "x"', "böss"], "scab & <b>", cure="coat twice ]]>")
    graph = book.graph(kind, least=1)
    as_xml = nx.read_graphml(io.BytesIO(book.export_graph(kind, "graphml", least=1)))
    as_json = nx.node_link_graph(json.loads(book.export_graph(kind, "json", least=1)), edges="edges")

    assert len(graph.edges) > 0
    for copy in (as_xml, as_json):
        assert (dict(copy.nodes), dict(copy.edges)) == (dict(graph.nodes), dict(graph.edges))

    cast(book, "B", ["rib\uffff"], "scab", cure="coat\x07")
    assert len(nx.read_graphml(io.BytesIO(book.export_graph(kind, "graphml")))) == len(book.graph(kind))


def test_fmea_rows(shop):
    table = shop.fmea(THIN, {"weight": 4})
    first = table.iloc[0]

    assert table["failure_mode"].tolist() == ["misrun", "dent", "shrinkage"]
    assert (first["cause"], first["occurrence"]) == ("cold metal", 9)
    assert first["recommended_action"].startswith("pour hotter (worked ")
    assert "most similar cast parts" in first["evidence"]
    assert shop.episode(first["episodes"].split("; ")[0]).defect == "misrun"
    assert shop.fmea(["impeller"])["evidence"].str.startswith("NO PRECEDENT").all()
