"""Databases: a connection through ADBC, and a query's rows as a sheet."""
