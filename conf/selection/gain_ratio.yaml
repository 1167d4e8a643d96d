# As info_gain, over each feature's own entropy, so that many levels are no advantage.
_target_: gridrun.preprocessing.selection.GainRatio
max_features: 20   # null: no limit
alpha: 0.05        # only features with a smaller p in the G test
gridrun:
  label: gain ratio
  cite: Quinlan, 1986
  input: [answers]
