"""How much a point is worth trying, and the search for the best: arrays in, arrays out."""
