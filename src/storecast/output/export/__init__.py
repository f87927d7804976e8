"""Saved tables as CSV and xlsx."""
