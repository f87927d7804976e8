"""Folds, scores and the track record."""
