# @package _global_
# Segment a Likert survey as the technology-beliefs study did in SPSS: Ward, K-means, ANOVA.
grid:
  preprocessing: [minmax]
  algo: [agglomerative, kmeans_spss]
  selection: [none, anova]
  # The paper's jump suggests two clusters, and it then uses three.
  k: [2, 3, 4, auto]
exclude:
  - {algo: agglomerative, selection: anova}
  - {algo: agglomerative, k: auto}
  - {algo: kmeans_spss, k: [2, 4]}
settings:
  - set:
      dataset.design: none         # unweighted, as in the paper
      dataset.missing.fill: drop   # complete rows only
      stability.shuffles: 20       # ties decide Ward's tree, and row order SPSS's start
