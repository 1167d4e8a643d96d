# HDBSCAN: finds dense groups and their number, and leaves the other rows as noise.
_target_: gridrun.clustering.algorithms.hdbscan.HDBSCAN
min_cluster_size: null          # null: a fiftieth of the rows, and at least 5
min_samples: 3                  # neighbours behind a row's density; more leaves more noise
cluster_selection_method: eom   # eom: the most persistent clusters; or leaf: the smallest
gridrun:
  label: HDBSCAN
  cite: Campello et al., 2013
  tasks: [clustering]
  input: [features, distances]
  on_distances: {metric: precomputed}
