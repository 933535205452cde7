"""What all nodes share. Unlike the rest of the core, this needs ``rclpy``."""
