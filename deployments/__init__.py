"""The weekly, manual and backfill deployments, and the server that hosts them."""
