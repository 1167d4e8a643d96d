# Ordered columns on 0..1 and nominal ones one-hot, so that no column counts for more than 1.
_target_: gridrun.preprocessing.representations.MinMax
gridrun:
  label: answers scaled to 0–1
  input: [answers]
  given: [fill, weights]
