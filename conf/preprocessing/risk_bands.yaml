# Merge each feature's answers into bands by how they go with the outcome (classifiers only).
_target_: gridrun.classification.bands.RiskBands
ratio: credit      # P(level | yes) / P(level | no); or risk, which finds little when most are a yes
bands: even        # nine, the same whichever class is yes; or paper: the ENEM paper's seven
min_rows: 20       # rarer levels are pooled
ordered: true      # a rare level of an ordinal or numeric column joins its neighbour instead
neighbours: true   # and such a column's levels merge only with their neighbours
reference: null    # {column: answer}: that answer's group is the reference, not the largest
gridrun:
  label: answers merged into bands of risk
  input: [answers]
  output: groups
  tasks: [classification]
