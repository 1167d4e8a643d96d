# A shallow decision tree, with its rules printed.
_target_: sklearn.tree.DecisionTreeClassifier
max_depth: 4
min_samples_leaf: 20
criterion: gini   # or entropy
ccp_alpha: 0.0    # above 0, prunes the splits that gain least
random_state: ${seed}
gridrun:
  label: a decision tree
  cite: Breiman et al., 1984
  tasks: [classification]
