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
selection:
  _target_: gridrun.clustering.selection.Anova
  max_features: 20
  alpha: 0.05
  gridrun:
    input:
    - answers
algo:
  _target_: gridrun.clustering.kmeans.KMeans
  n_clusters: 3
  n_init: 10
  max_iter: 300
  random_state: 0
  gridrun:
    tasks:
    - clustering
stability:
  resamples: 3
  shuffles: 0
profile:
  names: mean
k: 3
seed: 0
