"""One DuckDB file: its tables, transactions, entity linking and the as-of view. No other layer knows SQL tables."""
