# TALIS's teachers or principals: Fay's balanced replicates.
label: TALIS
# The first way whose columns the file has is used. `count` is how many replicates it must have.
ways:
  - {weight: TCHWGT, replicates: "TRWGT*", count: 100, factor: 0.04, psu: IDSCHOOL}
  - {weight: TCHWGT, replicates: "TRWGT*", count: 100, factor: 0.04}
  - {weight: SCHWGT, replicates: "SRWGT*", count: 100, factor: 0.04}
