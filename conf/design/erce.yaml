# ERCE's pupils and families. The factor of its replicates is unconfirmed, so they are not used.
label: ERCE
# The first way whose columns the file has is used. `count` is how many replicates it must have.
ways:
  - {weight: WT, strata: STRATA, psu: IDSCHOOL}
