"""Dates and numbers that are written as text. A typed column passes by."""
