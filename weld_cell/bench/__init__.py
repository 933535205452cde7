"""What ``weld bench`` times: each feature, through each interface, beside a peer."""
