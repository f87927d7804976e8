"""The page that explores the sales."""
