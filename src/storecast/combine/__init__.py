"""Fits become forecasts: blends, fallbacks, ranges and sums."""
