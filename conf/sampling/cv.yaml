# Cross-validate the whole recipe within the development rows.
balance: none     # none, undersample or weights
size: null        # most rows of development and test together; null is all there are
test_share: 0.2   # held out first: the same rows for every cell with one seed
stratify: true    # hold out that share of each class
folds: 5
groups: auto      # a column whose groups stay together; auto follows an id that repeats; none
interval: score   # the AUC's; or delong, which is too narrow with few positives
