# A Gaussian mixture, smoothed so that no component collapses onto one answer.
_target_: gridrun.clustering.algorithms.mixture.Mixture
n_components: ${k}
covariance_type: diag   # diag, spherical, tied or full
smoothing: 0.1          # share of the mean variance within clusters, added to every variance
max_iter: 200
random_state: ${seed}
gridrun:
  label: a Gaussian mixture
  cite: McLachlan and Peel, 2000
  tasks: [clustering]
