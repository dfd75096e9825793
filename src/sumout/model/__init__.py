"""Plain immutable data: variables, tables, evidence, settings, results and errors."""
