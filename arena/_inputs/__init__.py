"""Reads the files that users write: configs, cases, responses and prompts."""
