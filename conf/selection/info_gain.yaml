# Keep the features that tell most about the cluster or class, in bits.
_target_: gridrun.preprocessing.selection.InfoGain
max_features: 20   # null: no limit
alpha: 0.05        # only features with a smaller p in the G test
gridrun:
  label: information gain
  cite: Quinlan, 1986
  input: [answers]
