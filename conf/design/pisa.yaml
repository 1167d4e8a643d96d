# PISA's pupils: Fay's balanced replicates.
label: PISA
# The first way whose columns the file has is used. `count` is how many replicates it must have.
ways:
  - {weight: W_FSTUWT, replicates: "W_FSTURWT*", count: 80, factor: 0.05, psu: CNTSCHID}
  - {weight: W_FSTUWT, replicates: "W_FSTURWT*", count: 80, factor: 0.05}
  # To 2012.
  - {weight: W_FSTUWT, replicates: "W_FSTR[0-9]*", count: 80, factor: 0.05, psu: SCHOOLID}
  - {weight: W_FSTUWT, replicates: "W_FSTR[0-9]*", count: 80, factor: 0.05}
  # An extract without the replicates.
  - {weight: W_FSTUWT, psu: CNTSCHID}
  - {weight: W_FSTUWT, psu: SCHOOLID}
  - {weight: W_FSTUWT}
