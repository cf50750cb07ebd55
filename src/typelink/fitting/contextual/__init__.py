"""Fitting the default method."""
