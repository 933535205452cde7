"""The joint library. Points are x + jz in metres in the laser's frame, and Numba compiles it."""
