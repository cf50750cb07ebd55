"""Files, JSON Lines, Parquet and HTTP."""
