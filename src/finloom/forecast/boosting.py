"""What every use of LightGBM shares."""

# It would pick a method by timing two, and add up in its threads' order. An audit needs the same trees twice.
REPEATABLE = {"deterministic": True, "force_col_wise": True, "verbosity": -1}
