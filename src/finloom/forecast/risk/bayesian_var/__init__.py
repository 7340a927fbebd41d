"""The Bayesian vector autoregression of log volatility from RiskLabs (Cao et al., 2024)."""
