# Each row of the Gower matrix as a point, with every column nominal.
_target_: gridrun.clustering.gower_rows.GowerNominalRows
gridrun:
  label: rows of the Gower matrix of nominal answers
  cite: Gower, 1971
  input: [answers]
  given: [fill, weights]
