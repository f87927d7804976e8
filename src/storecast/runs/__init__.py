"""The output folder: immutable runs, manifests and publishing."""
