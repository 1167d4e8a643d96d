defaults:
  - _self_
  - dataset: demo
  - preprocessing: auto
  - selection: auto
  - algo: kmeans
  - sampling: unbalanced
  - experiment: null
  - override hydra/launcher: joblib
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

k: 3
seed: 0
by: null   # a column: run each cell within each of its groups

stability:
  resamples: 0   # bootstrap resamples behind each cluster's Jaccard; 0 is off
  shuffles: 0    # row orders over which a hierarchy is compared with itself; 0 is off

silhouette: auto   # from a sample over 20,000 rows; or exact

profile:
  names: distinct   # by what sets each cluster apart; or by its rating: mean, all_items

privacy:
  smallest_group: 5   # shared files describe no fewer rows

# Who a classifier flags: prevalence (more likely than average), 0.3, top:15% or recall:0.8.
threshold: prevalence

metric: []       # names of files under conf/metric/, each a further column of the results

# An experiment sets these three.
grid: {}         # axis: values
exclude: []      # cells to leave out, each a partial choice of axes
settings: []     # {when: partial choice of axes, set: {key: value}}

out: null        # default: a new folder under outputs/
jobs: null       # default: every core
cache: true
report: true
timeout: null    # seconds a cell
dry_run: false
language: en     # the calculator's: en, es or pt

hydra:
  output_subdir: null
  job:
    name: gridrun
    chdir: false
