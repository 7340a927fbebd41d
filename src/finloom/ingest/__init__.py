"""Sources to reader to store, on every core."""
