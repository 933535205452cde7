"""The methods of "Using Entropy for Welds Segmentation and Evaluation", to compare with."""
