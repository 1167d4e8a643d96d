# A generated school questionnaire with three planted groups, a score and a second year
demo:
  rows: 600
  seed: 0
  # Any dataset key overrides these. With dataset.path, none of them applies.
  keys:
    id: [pupil]
    ordinal:
      "enjoy_*": &agreement [Strongly disagree, Disagree, Neutral, Agree, Strongly agree]
      "support_*": *agreement
      "belong_*": *agreement
      books: [0-10, 11-25, 26-100, Over 100]
    scales: {enjoyment: "enjoy_*", support: "support_*", belonging: "belong_*"}
    reverse: [enjoy_4]
    describe: [score, gender]
    target: {column: score, quantile: 0.75, fences: true}
