"""The steps of a run: read, compute, check and publish."""
