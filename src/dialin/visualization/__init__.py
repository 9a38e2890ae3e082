"""Charts of a study, and the report that holds them."""
