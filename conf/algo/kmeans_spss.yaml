# K-means as SPSS's QUICK CLUSTER runs it, with no random start.
_target_: gridrun.clustering.algorithms.quick_cluster.KMeansSPSS
n_clusters: ${k}
init: spss     # spss: well-spread cases, which depend on the rows' order; or ward: Ward's means
max_iter: 10   # SPSS's limit; a cell says so if it had not converged
gridrun:
  label: SPSS-style K-means
  cite: Hartigan, 1975
  tasks: [clustering]
