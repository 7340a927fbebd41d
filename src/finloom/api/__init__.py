"""The public library, which ties the layers below together. Its names are exported from `finloom`."""
