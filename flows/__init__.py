"""Prefect flows: plan, map, publish."""
