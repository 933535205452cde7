"""The simulated cell in real time, behind the topics, ports and actions of the real devices."""
