"""`dialin run`: any program as an objective."""
