"""Tasks, their models, and the one walk-forward evaluation that they share."""
