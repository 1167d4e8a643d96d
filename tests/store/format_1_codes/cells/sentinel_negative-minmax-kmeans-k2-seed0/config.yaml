dataset:
  path: sentinel_negative.csv
preprocessing:
  _target_: gridrun.clustering.representations.MinMax
  gridrun:
    input:
    - answers
    given:
    - fill
    - weights
selection: {}
algo:
  _target_: gridrun.clustering.kmeans.KMeans
  n_clusters: 2
  n_init: 10
  max_iter: 300
  random_state: 0
  gridrun:
    tasks:
    - clustering
stability:
  resamples: 0
  shuffles: 0
profile:
  names: mean
k: 2
seed: 0
