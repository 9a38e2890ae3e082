"""Cross-validating one candidate: its fits, its scores and its failures."""
