"""Treewidth: lower bounds, safe reductions, a local search and an exact one."""
