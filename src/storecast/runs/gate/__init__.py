"""The checks that stand between a run and its publication."""
