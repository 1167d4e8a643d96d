# Stepwise by AIC, then merge groups that do not differ (classifiers only).
_target_: gridrun.classification.stepwise.Stepwise
criterion: aic        # or bic
alpha: 0.01           # groups merge until every Wald p is under this; null is off
max_cramers_v: null   # the most that two kept features may be associated, such as 0.25
max_coefficients: 200   # with more, it starts from the features that are strongest alone
gridrun:
  label: stepwise selection
  cite: Venables and Ripley, 2002
  tasks: [classification]
