"""A chain divided into shards of series, so that no process has to hold all of it."""
