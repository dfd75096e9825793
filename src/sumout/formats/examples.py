"""Four small networks from the textbooks."""

import numpy as np

from sumout.model.checks import checked_model
from sumout.model.errors import ModelError, suggestion
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.model.variable import Variable

# Every variable has two states. A family is "child parent...", with the probability of the
# first state in each row; the last parent changes fastest.
_NETWORKS: dict[str, tuple[tuple[str, str], dict[str, list[float]]]] = {
    "asia": (  # Lauritzen and Spiegelhalter, 1988
        ("yes", "no"),
        {
            "asia": [0.01],
            "tub asia": [0.05, 0.01],
            "smoke": [0.5],
            "lung smoke": [0.1, 0.01],
            "bronc smoke": [0.6, 0.3],
            "either lung tub": [1, 1, 1, 0],
            "xray either": [0.98, 0.05],
            "dysp bronc either": [0.9, 0.8, 0.7, 0.1],
        },
    ),
    "burglary": (  # Russell and Norvig, Artificial Intelligence: A Modern Approach
        ("True", "False"),
        {
            "Burglary": [0.001],
            "Earthquake": [0.002],
            "Alarm Burglary Earthquake": [0.95, 0.94, 0.29, 0.001],
            "JohnCalls Alarm": [0.9, 0.05],
            "MaryCalls Alarm": [0.7, 0.01],
        },
    ),
    "cancer": (  # Cooper's metastatic cancer network, with the figures of Pearl, 1988
        ("yes", "no"),
        {
            "cancer": [0.2],
            "calcium cancer": [0.8, 0.2],
            "tumour cancer": [0.2, 0.05],
            "coma calcium tumour": [0.8, 0.8, 0.8, 0.05],
            "headache tumour": [0.8, 0.6],
        },
    ),
    "sprinkler": (  # Darwiche, Modeling and Reasoning with Bayesian Networks
        ("yes", "no"),
        {
            "winter": [0.6],
            "sprinkler winter": [0.2, 0.75],
            "rain winter": [0.8, 0.1],
            "wet_grass sprinkler rain": [0.95, 0.9, 0.8, 0],
            "slippery_road rain": [0.7, 0],
        },
    ),
}

EXAMPLES = tuple(_NETWORKS)


def example(name: str) -> Model:
    """One of the `EXAMPLES`."""
    if name not in EXAMPLES:
        raise ModelError(f"there is no example {name!r}: {suggestion(name, EXAMPLES)}")
    states, families = _NETWORKS[name]
    names = [family.split()[0] for family in families]
    tables = []
    for family, chances in families.items():
        child, *parents = map(names.index, family.split())
        rows = [(chance, round(1 - chance, 3)) for chance in chances]
        tables.append(Table((*parents, child), np.ravel(rows)))
    return checked_model([Variable(each, states) for each in names], tables, True, name)
