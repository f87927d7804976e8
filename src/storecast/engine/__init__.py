"""Which fits a run needs, where they run, and the cache that keeps them."""
