"""`SearchCV` against other ways to tune an estimator."""
