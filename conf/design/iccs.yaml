# ICCS's pupils or teachers: one jackknife replicate a zone.
label: ICCS
# The first way whose columns the file has is used. `count` is how many replicates it must have.
ways:
  - {weight: TOTWGTS, zones: JKZONES, halves: JKREPS}
  - {weight: TOTWGTS, replicates: "SRWGT*", count: 75, factor: 1}
  - {weight: TOTWGTT, zones: JKZONET, halves: JKREPT}
  # An extract without the zones.
  - {weight: TOTWGTS, psu: IDSCHOOL}
  - {weight: TOTWGTS}
