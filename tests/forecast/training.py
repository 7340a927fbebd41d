from functools import partial

from finloom.forecast import plan

QUICK = {"epochs": 1, "trees": 20, "loss_weights": (0.6,)}


def shorten_training(monkeypatch):
    """Cut every model's training short."""

    def shortened(make):
        model = make()
        vars(model).update({name: value for name, value in QUICK.items() if hasattr(model, name)})
        return model

    whole = plan.candidates
    monkeypatch.setattr(plan, "candidates", lambda *of: {n: partial(shortened, m) for n, m in whole(*of).items()})
