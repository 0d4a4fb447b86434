"""Reads students' answers and marks them."""
