"""From a location to sheets of raw cells."""
