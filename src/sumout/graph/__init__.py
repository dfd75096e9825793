"""Graphs of networks: no probabilities here."""
