"""Camera frames to seam masks: the network, its training and its inference."""
