"""The sales as arrays: a dataset, its cut at an as-of date, and the panel that a model sees."""
