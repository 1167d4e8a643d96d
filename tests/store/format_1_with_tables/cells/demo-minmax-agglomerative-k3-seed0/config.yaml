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
  _target_: gridrun.clustering.hierarchy.Agglomerative
  n_clusters: 3
  linkage: ward
  gridrun:
    tasks:
    - clustering
    input:
    - features
    - distances
    on_distances:
      metric: precomputed
    hierarchy: true
stability:
  resamples: 3
  shuffles: 0
profile:
  names: mean
k: 3
seed: 0
