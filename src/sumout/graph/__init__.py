"""Graphs of networks, by variable name: no probabilities here."""

import lazy_loader

# The names are listed in __init__.pyi, and load on first use, since every query imports `greedy`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
