"""The Bayesian Interchange Format."""

import re

import numpy as np

from sumout.model.checks import checked_model
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.model.variable import Variable


def parse(text: str) -> Model:
    declared = re.findall(r"variable (\S+) \{[^{]*\{ (.*) \};", text)
    variables = [Variable(name, tuple(states.split(", "))) for name, states in declared]
    positions = {variable.name: at for at, variable in enumerate(variables)}
    tables = {}
    for header, body in re.findall(r"probability \( (.*) \) \{([^}]*)\}", text):
        child, *parents = (positions[name] for name in re.split(r" \| |, ", header))
        values = np.zeros([variables[at].size for at in (*parents, child)])
        for labels, row in re.findall(r"(?:\((.*)\)|table) (.*);", body):
            pairs = zip(parents, labels.split(", "), strict=False)
            values[tuple(variables[at].states.index(label) for at, label in pairs)] = row.split(",")
        tables[child] = Table((*parents, child), values)
    return checked_model(variables, [tables[at] for at in range(len(variables))], directed=True)
