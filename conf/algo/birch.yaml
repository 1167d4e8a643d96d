# BIRCH: rows are gathered into small subclusters, which Ward's method joins.
_target_: gridrun.clustering.algorithms.birch.Birch
n_clusters: ${k}
threshold: null        # the largest radius of a subcluster; null follows the data's scale
branching_factor: 50   # subclusters a node
gridrun:
  label: BIRCH
  cite: Zhang et al., 1996
  tasks: [clustering]
  hierarchy: true
