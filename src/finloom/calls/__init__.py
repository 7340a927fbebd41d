"""The earnings-call analyser: what a company said, by topic, with the sentence and speaker of each statement."""
