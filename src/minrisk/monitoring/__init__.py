"""A rule at work: why it decided as it did, and whether its rows have changed."""
