# Latent profile analysis: normal items, independent within each class. Gaps are kept.
_target_: gridrun.clustering.latent.estimators.LatentProfiles
n_components: ${k}
variances: equal   # across the classes; or varying
n_init: 128        # random starts; the best is kept
max_iter: 1000
random_state: ${seed}
gridrun:
  label: latent profile analysis
  cite: Lazarsfeld and Henry, 1968
  tasks: [clustering]
  input: [answers]
  keeps_gaps: true
