"""What the planner knows and the history does not, and what she asks of a forecast."""
