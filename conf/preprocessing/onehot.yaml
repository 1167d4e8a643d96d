# A 0/1 column for every answer; a quantity with over 20 values is cut at its deciles.
_target_: gridrun.preprocessing.representations.OneHot
gridrun:
  label: an indicator for each answer
  input: [answers]
  given: [fill, weights]
