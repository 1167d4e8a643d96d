# Multiple correspondence analysis: the leading dimensions of the answers' indicators.
_target_: gridrun.preprocessing.representations.Correspondence
n_components: 5   # how many; under 1, the share of the inertia that they must reach
gridrun:
  label: multiple correspondence coordinates
  cite: Greenacre, 2017
  input: [answers]
  given: [fill, weights]
