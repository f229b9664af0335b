"""Models that run on the user's own hardware."""
