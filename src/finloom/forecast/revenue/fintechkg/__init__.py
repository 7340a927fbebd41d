"""FintechKG's forecaster. Only this file may be imported without the extra `neural`."""

PROJECTIONS = ("none", "linear", "mlp", "autoencoder")
# Each joins the text's vector with RGCN Type `graph` and LSTM Type `temporal`; 0 leaves that part out.
VARIANTS = {
    "fintechkg": {"graph": 1, "temporal": 1},
    "fintechkg-text": {"graph": 0, "temporal": 0},
    **{f"fintechkg-graph{kind}": {"graph": kind, "temporal": 0} for kind in (1, 2, 3)},
    **{f"fintechkg-temporal{kind}": {"graph": 0, "temporal": kind} for kind in (1, 2)},
    "fintechkg-graph1-temporal2": {"graph": 1, "temporal": 2},
}
