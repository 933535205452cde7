"""The simulated cell: parts, camera, laser, robot controller and ground truth."""
