# A 0/1 column for every answer; a quantity with over 20 values is cut at its deciles.
_target_: gridrun.preprocessing.representations.OneHot
gridrun: {input: [answers], given: [fill, weights]}
