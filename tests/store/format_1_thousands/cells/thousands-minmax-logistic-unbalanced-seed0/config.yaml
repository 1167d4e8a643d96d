dataset:
  path: thousands.csv
  read:
    decimal: comma
  target: passed
preprocessing:
  _target_: gridrun.clustering.representations.MinMax
  gridrun:
    input:
    - answers
    given:
    - fill
    - weights
selection: {}
algo:
  _target_: gridrun.classification.logistic.Logistic
  gridrun:
    tasks:
    - classification
    input:
    - groups
    - features
    defaults:
      preprocessing: risk_bands
      selection: stepwise
sampling:
  balance: none
  size: null
  test_share: 0.2
  stratify: true
  folds: null
seed: 0
