"""Value types, geometry, kinematics and the cell file: what every other package shares."""
