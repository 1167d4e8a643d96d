# ERCE 2019, Peru, grade 3: the workbooks of Rojas-Salvatierra et al. (2024), downloaded if absent
path: null   # your own copy of the table, in any format; it is used as it is
save_as: ${oc.env:GRIDRUN_DATA,data}/erce2019/peru_grade3.xlsx
url: https://raw.githubusercontent.com/lucasparodi98/studgroup/feedcb5365a0098ba58fbc9a44bd316abd491bd7/flaskr/static/uploads/e64c0b25-224f-4316-9dcf-d3d040a44ca2.xlsx
sha256: 80a916a99e8d5b85d9fdcef10cf4624a7a99372136d2828d9e32d89dd6a3bf0e
questions:
  path: null
  save_as: ${oc.env:GRIDRUN_DATA,data}/erce2019/peru_grade3_questions.xlsx
  url: https://raw.githubusercontent.com/lucasparodi98/studgroup/feedcb5365a0098ba58fbc9a44bd316abd491bd7/flaskr/static/estructura.xlsx
  sha256: 89df8196a6540084a24fa94c8dae2c99dd94c6a5c234d62905a1fb775dd75d28
  sheet: Libro de Codigos
design: none   # unweighted, as in the paper
id: [IDSTUD]
# Ten achievement levels, ten items from the pupil and fifteen from the family.
features: ["MAT_L?", "LAN_L?", "E3IT*", "FFIT*"]
missing: {max_row_share: 0.1, fill: mode}
