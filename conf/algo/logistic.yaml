# Logistic regression on all the features: odds ratios, intervals and a calculator.
_target_: gridrun.classification.logistic.Logistic
penalty: auto   # shrunk only where rows are too few; 0 is always maximum likelihood
gridrun:
  label: logistic regression
  cite: Cox, 1958
  tasks: [classification]
  input: [groups, features]
