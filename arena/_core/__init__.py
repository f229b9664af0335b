"""Plain types and helpers that every other sub-package may import."""
