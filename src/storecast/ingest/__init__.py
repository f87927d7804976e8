"""Typed tables become a dataset."""
