"""Overrides → cells → bundles → launcher. The only importer of Hydra."""
