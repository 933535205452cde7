"""Training images of any shop's work: plates, pipes, ribs and tubes, in any light and at any scale.

They are far more varied than the simulated cell, and share neither its renderer nor its looks.
Lengths are in millimetres, and the work stands on z = 0.
"""
