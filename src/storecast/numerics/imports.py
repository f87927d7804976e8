"""Models import their libraries on first use, which may be on several threads at once."""

from threading import Lock

IMPORTING = Lock()
"""Hold it while importing. scikit-learn's modules import each other in a circle, so two threads that enter the circle
at different points can each be handed a half-loaded module."""
