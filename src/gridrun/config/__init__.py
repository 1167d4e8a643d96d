"""From overrides and experiments to cells. The only importer of Hydra."""
