"""First steps: the demo, a guessed config, and what was understood of the data."""
