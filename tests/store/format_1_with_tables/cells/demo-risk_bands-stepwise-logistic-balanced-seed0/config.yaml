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
  _target_: gridrun.classification.bands.RiskBands
  ratio: risk
  min_rows: 20
  ordered: true
  reference: null
  gridrun:
    input:
    - answers
    output: groups
    tasks:
    - classification
selection:
  _target_: gridrun.classification.stepwise.Stepwise
  criterion: aic
  alpha: 0.01
  max_cramers_v: 0.25
  gridrun:
    tasks:
    - classification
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
  balance: undersample
  size: null
  test_share: 0.2
  stratify: true
  folds: null
seed: 0
