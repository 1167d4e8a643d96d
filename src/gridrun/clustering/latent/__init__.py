"""Latent classes and profiles: mixtures whose items are independent within each class."""
