# @package _global_
# Rojas-Salvatierra and others (2024): 36 clusterings of Peru's third-graders in ERCE 2019.
grid:
  dataset: erce2019
  preprocessing: [gower_nominal, gower_numeric, text]
  algo: [kmeans, agglomerative, birch]
  k: [2, 3, 4, 5]

# The published numbers rest on these choices, none of which is a default elsewhere.
settings:
  - set: {dataset.design: none}
  - when: {preprocessing: gower_numeric}
    set: {preprocessing.codes: alphabetical}
  - when: {preprocessing: text}
    set: {preprocessing.tokens: paper}
  - when: {algo: birch, preprocessing: [gower_nominal, gower_numeric]}
    set: {algo.threshold: 0.5}
  - when: {algo: birch, preprocessing: text}
    set: {algo.threshold: 0.05}
