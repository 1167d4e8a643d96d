# Latent class analysis: categorical items, independent within each class. Gaps are kept.
_target_: gridrun.clustering.latent.estimators.LatentClasses
n_components: ${k}
n_init: 128      # random starts; the best is kept
max_iter: 1000
random_state: ${seed}
gridrun:
  label: latent class analysis
  cite: Goodman, 1974
  tasks: [clustering]
  input: [answers]
  keeps_gaps: true
