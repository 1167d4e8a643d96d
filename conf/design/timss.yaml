# TIMSS's pupils: jackknife zones, each with its mirror image, as from 2015.
label: TIMSS
# The first way whose columns the file has is used. `count` is how many replicates it must have.
ways:
  - {weight: TOTWGT, zones: JKZONE, halves: JKREP, mirrored: true}
  # An extract without the zones.
  - {weight: TOTWGT, psu: IDSCHOOL}
  - {weight: TOTWGT}
