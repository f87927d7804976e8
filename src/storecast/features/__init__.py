"""Model inputs that are computable on the as-of date."""
