"""Laser scans of beads to sizes, and sizes to the quality levels of ISO 5817."""
