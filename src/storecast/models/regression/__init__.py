"""Regressions on the calendar and the known columns."""
