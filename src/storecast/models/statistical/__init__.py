"""Smoothing and decomposition."""
