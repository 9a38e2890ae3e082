"""What a history shows, as functions of it."""
