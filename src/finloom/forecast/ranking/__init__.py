"""At each close, order the stocks by their return over the next trading days."""
