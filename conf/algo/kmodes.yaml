# K-modes: clusters around their commonest answers, every column read as nominal.
_target_: gridrun.clustering.algorithms.kmodes.KModes
n_clusters: ${k}
n_init: 10   # starts; the best is kept
random_state: ${seed}
gridrun:
  label: K-modes
  cite: Huang, 1998
  tasks: [clustering]
  input: [answers]
  given: [fill, weights]
