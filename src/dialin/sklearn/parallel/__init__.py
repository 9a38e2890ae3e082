"""Where the candidates of a search run, and on what schedule."""
