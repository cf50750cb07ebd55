"""Readers of taggers' and linkers' output."""
