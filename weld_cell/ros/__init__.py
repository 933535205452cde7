"""The job and its guard as ROS nodes, with the adapters that they need."""
