"""Seeded random graphs, and the graph of the sprinkler network."""

import random
from itertools import combinations

from sumout.graph import DAG, Graph

SPRINKLER = DAG(["AB", "AC", "BD", "CD", "CE"])


def random_graphs(count, kind=Graph, most=10):
    for seed in range(count):
        draw = random.Random(seed)
        names = [f"v{at}" for at in range(draw.randint(1, most))]
        density = draw.uniform(0.1, 0.7)
        edges = [pair for pair in combinations(names, 2) if draw.random() < density]
        draw.shuffle(names)
        yield kind(edges, {name: draw.randint(2, 4) for name in names}), draw
