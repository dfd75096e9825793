import numpy as np
import pytest

import sumout
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.model.variable import Variable


@pytest.fixture(scope="session")
def two_nodes():
    """A → B with B's states named as asked. P(A=1 | B) is 2/23 and 24/31, and .3 with no B."""

    def network(*states):
        variables = Variable("A", ("0", "1")), Variable("B", states)
        tables = (
            Table((0,), np.array([0.7, 0.3])),
            Table((0, 1), np.array([[0.9, 0.1], [0.2, 0.8]])),
        )
        return sumout.Network(Model(variables, tables, directed=True))

    return network
