# Merge each feature's answers into seven bands of relative risk (classifiers only).
_target_: gridrun.classification.bands.RiskBands
ratio: risk       # or credit: P(level | yes) / P(level | no), which does not move with prevalence
min_rows: 20      # rarer levels are pooled
ordered: true     # a rare level of an ordinal or numeric column joins its neighbour instead
reference: null   # {column: answer}: that answer's group is the reference, not the largest
gridrun:
  label: answers merged into bands of risk
  input: [answers]
  output: groups
  tasks: [classification]
