"""Models that users bring: a `Learner` of their own, or a scikit-learn regressor."""
