"""Models with nothing to fit."""
