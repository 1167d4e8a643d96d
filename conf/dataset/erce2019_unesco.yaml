# ERCE 2019, Peru, grade 3: the same table, built from UNESCO's student and family files
path: ${oc.env:GRIDRUN_DATA,data}/erce2019/ERCE_2019_QA3.sav
join:
  - path: ${oc.env:GRIDRUN_DATA,data}/erce2019/ERCE_2019_QF3.sav
    keys: [COUNTRY, IDSTUD]   # a student's number is unique only within a country
keep: {COUNTRY: Peru}
design: none   # unweighted, as in the paper
id: [IDSTUD]
features:
  - "MAT_L[1-5]"
  - "LAN_L[1-5]"
  - E3IT08_04
  - "E3IT09_0[12346]"
  - "E3IT18_0[1-4]"
  - "FFIT17_0[2-7]"
  - "FFIT18_0[1-8]"
  - FFIT19
# As in the paper's own table, which has the labels and not their codes.
nominal: ["MAT_L?", "LAN_L?", "E3IT*", "FFIT*"]
missing: {max_row_share: 0.1, fill: mode}
