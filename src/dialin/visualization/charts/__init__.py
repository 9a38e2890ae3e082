"""Figures as the plain data that Plotly reads, so that a page needs none of its Python objects."""
