# Logistic regression by maximum likelihood: odds ratios, intervals and a calculator.
_target_: gridrun.classification.logistic.Logistic
gridrun:
  label: logistic regression
  tasks: [classification]
  input: [groups, features]
  defaults: {preprocessing: risk_bands, selection: stepwise}
