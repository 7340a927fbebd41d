"""A network, or every fact of a view, as files and as other libraries' graphs. One file a format."""
