"""Choose a contraction tree, and slices that fit the memory. No probabilities here."""
