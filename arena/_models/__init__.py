"""Calls models: providers, limits, retries, budget and replay."""
