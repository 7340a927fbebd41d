"""What a spreadsheet takes for the start of a formula, in every CSV that Finloom writes."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
