"""Analyses of the graph in a view."""
