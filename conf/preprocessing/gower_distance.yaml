# Gower distances as in R's daisy, for algorithms that take distances; gaps are not filled.
_target_: gridrun.clustering.gower_rows.GowerDistance
gridrun:
  label: Gower distances
  cite: Gower, 1971
  input: [answers]
  output: distances
  tasks: [clustering]
  given: [weights]
