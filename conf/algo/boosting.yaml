# Gradient-boosted trees: how well a model can do when no one has to read it.
_target_: sklearn.ensemble.HistGradientBoostingClassifier
max_iter: 150
learning_rate: 0.05
max_depth: 3
min_samples_leaf: 20
l2_regularization: 1.0
early_stopping: false   # it would split the rows again, whatever their groups
random_state: ${seed}
gridrun:
  label: gradient-boosted trees
  cite: Friedman, 2001
  tasks: [classification]
