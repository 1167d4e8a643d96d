# Every column standardised to mean 0 and variance 1.
_target_: gridrun.preprocessing.representations.ZScore
gridrun:
  label: standardised answers
  input: [answers]
  given: [fill, weights]
