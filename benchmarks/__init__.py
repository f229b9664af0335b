"""Measures the figures in docs/. Run all with `make bench`, or some with `make bench ONLY=\"overhead scale\"`."""
