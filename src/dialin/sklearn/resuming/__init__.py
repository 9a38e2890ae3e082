"""Finding a stored search again, and checking that its scores still hold."""
