"""A run's folder: the only code that knows SQL and the file layout."""
