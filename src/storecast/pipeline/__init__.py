"""The as-of path: plan the fits, run them, combine them into tables."""
