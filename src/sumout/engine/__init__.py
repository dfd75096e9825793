"""Turn a plan into a program, and run it."""
