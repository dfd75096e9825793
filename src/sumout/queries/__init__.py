"""A file for each query."""
