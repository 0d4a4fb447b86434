"""Bytes to columns, and decisions to bytes. Only this package uses polars."""
