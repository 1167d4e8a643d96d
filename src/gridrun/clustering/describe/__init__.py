"""Who the clusters are, and whether they hold."""
