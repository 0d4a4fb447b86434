"""Ways of fitting: each turns labelled rows into a source of scores."""
