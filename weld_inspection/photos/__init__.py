"""Photos of beads to verdicts, with a model that each shop trains."""
