# Keep the features with the largest one-way F between the clusters or classes.
_target_: gridrun.preprocessing.selection.Anova
max_features: 20   # null: no limit
alpha: 0.05        # only features with a smaller p
gridrun:
  label: one-way ANOVA
  input: [answers]
