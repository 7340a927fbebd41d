"""Neural layers that the tasks share, in plain PyTorch.

Only `runtime` can be imported without the extra `neural`. A model calls its `require` before importing the rest.
"""
