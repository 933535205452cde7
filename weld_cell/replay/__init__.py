"""The job's stages, run on a bag."""
