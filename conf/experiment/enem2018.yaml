# @package _global_
# The ENEM study of Rodrigues et al. (2021): develop on 2018, test on 2018 and on 2017.
grid:
  dataset: [enem2018]
  algo: [logistic]
  sampling: [balanced, unbalanced]

settings:
  - when: {sampling: balanced}
    set: {sampling.size: 100542}   # the paper's sample
