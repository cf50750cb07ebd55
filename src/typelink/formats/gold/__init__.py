"""Readers of gold corpora."""
