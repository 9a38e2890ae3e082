"""How many trials an optimiser needs for a good result: record, score and draw it."""
