"""Seeded random models, and their answers from the full joint."""

import numpy as np

import sumout
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.model.variable import Variable


def random_model(seed, directed=None, count=None, zeros=0.2):
    """A small model with zeros, one-state variables, lone parts and unsorted scopes."""
    random = np.random.default_rng(seed)
    directed = bool(seed % 2) if directed is None else directed
    count = count or int(random.integers(1, 9))
    sizes = random.choice([1, 2, 2, 2, 3, 3, 4], count)
    variables = [
        Variable(f"v{at}", tuple(f"s{state}" for state in range(size)))
        for at, size in enumerate(sizes)
    ]

    def some(pool, most):
        return tuple(map(int, random.permutation(pool)[: random.integers(most + 1)]))

    def values(scope):
        shape = tuple(sizes[list(scope)])
        return np.asarray(random.random(shape) * (random.random(shape) >= zeros))

    if directed:
        order = list(random.permutation(count))
        tables = []
        for child in range(count):
            scope = (*some(order[: order.index(child)], 3), child)
            rows = values(scope)
            rows[rows.sum(-1) == 0] = 1
            tables.append(Table(scope, rows / rows.sum(-1, keepdims=True)))
    else:
        scopes = [some(count, 3) for _ in range(count + 2)]
        tables = [Table(scope, values(scope) * 5 if scope else np.array(2.5)) for scope in scopes]
        tables.append(tables[0])
    return Model(tuple(variables), tuple(tables), directed)


def random_findings(model, seed, soft=True):
    """Findings of every kind for `given`, and the weight vector of each by position."""
    random = np.random.default_rng(seed)
    share = random.choice([0, 0.2, 0.4, 0.4, 1], p=[0.1, 0.3, 0.25, 0.25, 0.1])
    findings, weights = {}, {}
    for at, variable in enumerate(model.variables):
        if random.random() >= share:
            continue
        states = np.array(variable.states)
        kind = random.integers(5) if soft else 0
        chosen = np.arange(len(states)) == random.integers(len(states))
        if kind == 2:
            chosen |= random.random(len(states)) < 0.5
            findings[variable.name] = sumout.one_of(*states[chosen].tolist())
        elif kind == 3 and len(states) > 1:
            findings[variable.name] = sumout.none_of(*states[chosen].tolist())
            chosen = ~chosen
        elif kind == 4:
            chosen = random.random(len(states)) * 4
            findings[variable.name] = sumout.likelihood(chosen)
        else:
            findings[variable.name] = str(states[chosen][0])
        weights[at] = chosen.astype(float)
    return findings, weights


def full_joint(model, weights=None):
    """The product of all tables and weight vectors, an axis a variable."""
    axes = list(range(len(model.unfolded.variables)))
    joint = np.ones(model.unfolded.sizes)
    for table in model.plain_tables:
        joint = np.einsum(joint, axes, table.values, list(table.scope), axes)
    for variable, vector in (weights or {}).items():
        joint = np.einsum(joint, axes, vector, [variable], axes)
    return summed_to(joint, range(len(model.variables)))


def summed_to(joint, variables):
    return np.einsum(joint, list(range(joint.ndim)), list(variables))
