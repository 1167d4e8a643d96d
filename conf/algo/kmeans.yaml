# K-means: the best of ten k-means++ starts.
_target_: gridrun.clustering.algorithms.kmeans.KMeans
n_clusters: ${k}
n_init: 10      # starts
max_iter: 300   # iterations a start, unless no row moves sooner
random_state: ${seed}
gridrun:
  label: K-means
  cite: Lloyd, 1982
  tasks: [clustering]
