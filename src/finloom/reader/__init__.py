"""Text in, mentions and facts out. Reading is a pure function of a text and the reader's version."""
