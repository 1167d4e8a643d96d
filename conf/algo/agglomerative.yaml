# A hierarchy, by Ward's or another linkage, on features or on distances.
_target_: gridrun.clustering.hierarchy.Agglomerative
n_clusters: ${k}
linkage: ward   # or average, complete, single, centroid, median
gridrun:
  label: agglomerative clustering
  cite: Lance and Williams, 1967
  variants:
    linkage: {ward: {label: Ward's agglomerative clustering, cite: "Ward, 1963"}}
  tasks: [clustering]
  input: [features, distances]
  on_distances: {metric: precomputed}
  hierarchy: true
