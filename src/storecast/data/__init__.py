"""Read, validate, regularise: files in, a panel out."""
