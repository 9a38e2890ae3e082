"""A study's records: trials, the events that make them, and the history that they fold into."""
