# Each row of the Gower matrix as a point, with ordered answers as numbers.
_target_: gridrun.clustering.gower_rows.GowerRows
codes: stated   # or alphabetical: all text is numbered in code-point order, as in the ERCE paper
gridrun:
  label: rows of the Gower matrix of numbered answers
  cite: Gower, 1971
  input: [answers]
  given: [fill, weights]
