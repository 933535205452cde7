"""Seam masks to 3D seams, and seams to checked robot trajectories."""
