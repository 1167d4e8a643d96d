# @package _global_
# The ENEM study of Rodrigues et al. (2021): develop on 2018, test on 2018 and on 2017.
grid:
  dataset: [enem2018]
  algo: [logistic]
  sampling: [balanced, unbalanced]

# The paper's choices, none of which is a default elsewhere.
settings:
  - when: {algo: logistic}
    set: {preprocessing: risk_bands, selection: stepwise, algo.penalty: 0}
  - when: {preprocessing: risk_bands}
    set: {preprocessing.ratio: risk, preprocessing.bands: paper, preprocessing.neighbours: false}
  - when: {selection: stepwise}
    set: {selection.max_cramers_v: 0.25, selection.max_coefficients: null}
  - set: {dataset.design: none, sampling.groups: none, sampling.interval: delong}
  - when: {sampling: balanced}
    set: {sampling.size: 100542}   # the paper's sample
