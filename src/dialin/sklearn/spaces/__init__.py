"""The search space: as the user gives it, or built in for the model."""
