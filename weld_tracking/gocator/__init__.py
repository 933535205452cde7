"""A client for Gocator line profilers, on either family of their firmware."""
