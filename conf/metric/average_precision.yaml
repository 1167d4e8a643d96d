# Area under a classifier's precision-recall curve.
_target_: sklearn.metrics.average_precision_score
gridrun: {tasks: [classification]}
