"""Turns a stored run into tables, findings and files."""
