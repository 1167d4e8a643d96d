# Every column standardised to mean 0 and variance 1.
_target_: gridrun.preprocessing.representations.ZScore
gridrun: {input: [answers], given: [fill, weights]}
