"""Models that were trained elsewhere, and need an extra."""
