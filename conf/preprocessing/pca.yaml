# The leading principal components of minmax.
_target_: gridrun.preprocessing.representations.PrincipalComponents
n_components: 0.8   # how many; under 1, the share of the variance that they must reach
gridrun:
  label: principal components
  cite: Jolliffe, 2002
  input: [answers]
  given: [fill, weights]
