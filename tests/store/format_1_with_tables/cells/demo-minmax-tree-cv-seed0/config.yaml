dataset:
  demo:
    rows: 250
    seed: 0
    keys:
      id:
      - pupil
      ordinal:
        enjoy_*:
        - Strongly disagree
        - Disagree
        - Neutral
        - Agree
        - Strongly agree
        support_*:
        - Strongly disagree
        - Disagree
        - Neutral
        - Agree
        - Strongly agree
        belong_*:
        - Strongly disagree
        - Disagree
        - Neutral
        - Agree
        - Strongly agree
        books:
        - 0-10
        - 11-25
        - 26-100
        - Over 100
      scales:
        enjoyment: enjoy_*
        support: support_*
        belonging: belong_*
      reverse:
      - enjoy_4
      describe:
      - score
      - gender
      target:
        column: score
        quantile: 0.75
        fences: true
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
  _target_: sklearn.tree.DecisionTreeClassifier
  max_depth: 4
  min_samples_leaf: 20
  criterion: gini
  ccp_alpha: 0.0
  random_state: 0
  gridrun:
    tasks:
    - classification
sampling:
  balance: none
  size: null
  test_share: 0.2
  stratify: true
  folds: 5
seed: 0
