"""Estimates and their variances for rows that were not drawn one by one, with equal chances."""
