"""The output folder: saved runs, their reader, and which one is published."""
