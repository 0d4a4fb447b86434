"""Bytes to columns, and decisions to bytes."""
