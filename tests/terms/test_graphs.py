import random

import networkx

from hflz_chc.support.graphs import breadth_first, closure, components, cycles, depth_first, explored, reachable


def test_graphs_agree_with_networkx():
    rng = random.Random(0)
    for _ in range(300):
        nodes = range(rng.randint(1, 12))
        edges = {node: rng.choices(nodes, k=rng.randint(0, 3)) for node in nodes}
        graph = networkx.DiGraph(edges)
        expected = set(map(frozenset, networkx.strongly_connected_components(graph)))
        found = components(edges)
        assert set(map(frozenset, found)) == expected and len(found) == len(expected)
        position = {node: i for i, group in enumerate(found) for node in group}
        assert all(position[source] >= position[target] for source, target in graph.edges)
        assert set(map(frozenset, cycles(edges))) == {group for group in expected if graph.subgraph(group).edges}
        assert reachable(edges, [0]) == networkx.descendants(graph, 0) | {0}
        nearest = [0, *[node for _, node in networkx.bfs_edges(graph, 0)]]
        assert list(breadth_first([0, 0], edges.get)) == nearest
        assert depth_first([0], edges.get) == list(networkx.dfs_preorder_nodes(graph, 0))
        assert list(explored([0], edges.get).items()) == [(node, edges[node]) for node in nearest]
        assert closure(nodes, edges.get) == [node for group in found for node in group]


def test_a_long_cycle_needs_no_recursion():
    assert len(components({node: [(node + 1) % 20_000] for node in range(20_000)})) == 1


def test_successors_that_are_not_keys_are_left_out():
    assert components({"a": ["b"]}) == [["a"]]
