"""What single features gain, each held against its absence or against a peer."""
