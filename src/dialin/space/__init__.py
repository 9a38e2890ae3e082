"""Search spaces. Rounding, inactive parameters, constraints and duplicates all live here."""
