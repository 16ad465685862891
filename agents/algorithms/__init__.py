"""The learning algorithms. Each is one file here, and one in configs/agent."""
