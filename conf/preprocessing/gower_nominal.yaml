# Each row of the Gower matrix as a point, with every column nominal.
_target_: gridrun.clustering.gower_rows.GowerNominalRows
gridrun: {input: [answers], given: [fill, weights]}
