"""The server: a JSON API and a page over the library."""
