"""The risk task: volatility and value at risk around earnings releases, and on any day."""
