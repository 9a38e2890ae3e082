"""Where a study's events are kept."""
