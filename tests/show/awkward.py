"""A network whose names mean something to HTML, DOT, a terminal or an address."""

import numpy as np

import sumout
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.model.variable import Variable

NAMES = ["<b>x</b>", 'say "hi"', "[bold]", "a\\N\\", "&amp; #=?%+", "__proto__", "節点"]
STATES = ("<img src=x>", "]]>'\\G")


def awkward_network(names=NAMES):
    tables = [Table((0,), np.array([0.25, 0.75]))]
    rows = np.array([[0.9, 0.1], [0.2, 0.8]])
    tables += [Table((at - 1, at), rows) for at in range(1, len(names))]
    variables = tuple(Variable(name, STATES) for name in names)
    return sumout.Network(Model(variables, tuple(tables), True, "<i>title"))
