"""Sampling, risk bands, stepwise selection, logistic models and their evaluation."""
