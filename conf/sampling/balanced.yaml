# Develop on as many rows of each class, by undersampling the larger.
balance: undersample
size: null        # most rows of development and test together; null is all there are
test_share: 0.2   # held out first: the same rows for every cell with one seed
stratify: true    # hold out that share of each class
folds: null       # cross-validate within the development rows
