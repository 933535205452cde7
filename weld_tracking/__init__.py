"""Laser profiles to joint centres, and joint centres to a corrected seam."""
