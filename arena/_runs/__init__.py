"""Jobs that call models and fill a run's folder."""
