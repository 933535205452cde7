"""Measuring the tool. The operator moves the arm; nothing here commands it."""
