"""The helpers that Mango's scripts import from `mango.domain`."""
