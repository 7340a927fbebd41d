"""Records, the ontology, the rules of time and errors: the words that every other layer shares."""
