"""A study's trials to and from CSV. Nothing here depends on the command line's arguments."""
