"""The explorer's page: HTML and SVG made here, and one small script that swaps them in."""

from finloom.web.page.routes import mount

__all__ = ["mount"]
