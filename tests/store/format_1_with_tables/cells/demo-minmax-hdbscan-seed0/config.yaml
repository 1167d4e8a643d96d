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
  _target_: gridrun.clustering.density.HDBSCAN
  min_cluster_size: null
  min_samples: 3
  cluster_selection_method: eom
  gridrun:
    tasks:
    - clustering
    input:
    - features
    - distances
    on_distances:
      metric: precomputed
stability:
  resamples: 3
  shuffles: 0
profile:
  names: mean
seed: 0
