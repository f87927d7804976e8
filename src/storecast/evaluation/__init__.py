"""Folds, metrics and quantile calibration."""
