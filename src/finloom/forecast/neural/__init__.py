"""Neural layers that the tasks share, in plain PyTorch.

A task lists a model that imports them through `models.Lazy`, which names the missing extra.
"""
