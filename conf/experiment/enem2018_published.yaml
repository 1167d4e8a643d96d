# @package _global_
# The ENEM paper's final model: its nine groupings, refitted on 2018 and tested on 2017.
grid:
  dataset: [enem2018]
  preprocessing: [enem_groups]
  selection: [none]
  algo: [logistic]
  sampling: [balanced, unbalanced]

settings:
  - when: {algo: logistic}
    set: {algo.penalty: 0}
  - set: {dataset.design: none, sampling.groups: none, sampling.interval: delong}
  - when: {sampling: balanced}
    set: {sampling.size: 100542}   # the paper's sample
