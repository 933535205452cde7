"""Finished beads to verdicts."""
