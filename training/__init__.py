"""Trains and exports the reader. Run the modules from the repository root: `python -m training.train`."""
