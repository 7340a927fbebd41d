"""The command line: options in, one library call, formatted output."""
