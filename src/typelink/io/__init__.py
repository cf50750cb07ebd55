"""Files, JSON Lines and HTTP."""
