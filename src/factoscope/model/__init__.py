"""What every method is built on, and what every tool reads: the model interface."""
