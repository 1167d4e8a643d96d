# K-medoids (FasterPAM): clusters around their most central rows, on features or distances.
_target_: gridrun.clustering.algorithms.kmedoids.KMedoids
n_clusters: ${k}
n_init: 5   # starts; the best is kept
random_state: ${seed}
gridrun:
  label: K-medoids
  cite: Schubert and Rousseeuw, 2021
  tasks: [clustering]
  input: [features, distances]
  on_distances: {metric: precomputed}
