# ERCE 2019, grade 6: pupils' self-regulation and empathy, and their openness to diversity
path: ${oc.env:GRIDRUN_DATA,data}/erce2019/grade6_socioemotional_all_countries.sav
title: ERCE 2019, grade 6
unit: pupils
id: [COUNTRY, IDSTUD]
features: ["MS3*", "E3*"]
derive:
  openness: {mean: ["VD3AO?"], at_least: 4}
describe: [openness, MI6IT04_02]
adjust: [MI6IT04_01]
nominal: ["MI6*"]
questions:
  openness: Openness to diversity, from 1 to 4
  MI6IT04_01: Found the questionnaire hard
  MI6IT04_02: Liked the questionnaire
