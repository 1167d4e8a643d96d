# ENEM 2018, with 2017 as the external sample: INEP's microdata, as in Rodrigues et al. (2021)
path: ${oc.env:GRIDRUN_DATA,data}/enem/MICRODADOS_ENEM_2018.csv
external:
  path: ${oc.env:GRIDRUN_DATA,data}/enem/MICRODADOS_ENEM_2017.csv
design: none   # unweighted, as in the paper
id: [NU_INSCRICAO]
title: ENEM 2018, final-year pupils in regular education who sat every test
unit: candidates

keep:
  "TP_PRESENCA_*": 1          # present at all four tests
  NU_NOTA_REDACAO: {min: 0}   # has an essay score; zero counts
  TP_ENSINO: 1                # regular education
  IN_TREINEIRO: 0             # not there for practice
  TP_ST_CONCLUSAO: 2          # finishes school this year

derive:
  score: {mean: [NU_NOTA_CN, NU_NOTA_CH, NU_NOTA_LC, NU_NOTA_MT, NU_NOTA_REDACAO]}
  # The middle of each income band, in minimum wages.
  INCOME:
    recode: Q006
    to: {A: 0, B: 0.5, C: 1.25, D: 1.75, E: 2.25, F: 2.75, G: 3.5, H: 4.5, I: 5.5, J: 6.5,
         K: 7.5, L: 8.5, M: 9.5, "N": 11, O: 13.5, P: 17.5, Q: 20}
  INCOME_PER_CAPITA: {ratio: [INCOME, Q005]}
  # Features cannot be in `describe`, so these are readable copies of some.
  state: {copy: SG_UF_RESIDENCIA}
  age: {copy: NU_IDADE}
  sex: {recode: TP_SEXO, to: {F: female, M: male}}
  race:
    recode: TP_COR_RACA
    to: {0: undeclared, 1: white, 2: black, 3: brown, 4: yellow, 5: indigenous}
    otherwise: undeclared
  school: {recode: TP_DEPENDENCIA_ADM_ESC, to: {1: federal, 2: state, 3: municipal, 4: private}}

target: {column: score, quantile: 0.75, fences: true}
describe: [state, age, sex, race, school]

# What is known at registration. TP_ESCOLA is not here: its codes changed between the years.
features:
  - SG_UF_RESIDENCIA
  - NU_IDADE
  - TP_SEXO
  - TP_ESTADO_CIVIL
  - TP_COR_RACA
  - TP_NACIONALIDADE
  - SG_UF_NASCIMENTO
  - TP_DEPENDENCIA_ADM_ESC
  - TP_LOCALIZACAO_ESC
  - TP_SIT_FUNC_ESC
  - "IN_*"   # fifty flags for special needs and assistance
  - TP_LINGUA
  - "Q0??"
  - INCOME_PER_CAPITA
exclude: [IN_TREINEIRO]
nominal: [state, "SG_*", "TP_*", "IN_*", "Q0??"]
numeric: [NU_IDADE, Q005]

layouts:
  # INEP's later, 78-column files. Their codes for marital status differ between the years.
  - has: TP_FAIXA_ETARIA
    instead: {NU_IDADE: TP_FAIXA_ETARIA, SG_UF_RESIDENCIA: SG_UF_ESC}
    without: [SG_UF_NASCIMENTO, TP_ESTADO_CIVIL]

questions:
  SG_UF_RESIDENCIA: State of residence
  NU_IDADE: Age
  TP_SEXO: Sex
  TP_ESTADO_CIVIL: Marital status
  TP_COR_RACA: Race
  TP_NACIONALIDADE: Nationality
  SG_UF_NASCIMENTO: State of birth
  SG_UF_ESC: State of the school
  TP_FAIXA_ETARIA: Age band
  TP_DEPENDENCIA_ADM_ESC: Kind of school
  TP_LOCALIZACAO_ESC: School location
  TP_SIT_FUNC_ESC: Operating status of the school
  TP_LINGUA: Foreign language chosen for the exam
  Q001: Father's schooling
  Q002: Mother's schooling
  Q003: Father's occupation
  Q004: Mother's occupation
  Q005: People in the household
  Q006: Monthly family income
  Q007: Days a week that the household employs a domestic worker
  Q008: Bathrooms at home
  Q009: Bedrooms at home
  Q010: Cars in the household
  Q011: Motorcycles in the household
  Q012: Refrigerators
  Q013: Freezers
  Q014: Washing machines
  Q015: Clothes dryers
  Q016: Microwave ovens
  Q017: Dishwashers
  Q018: Vacuum cleaner
  Q019: Colour televisions
  Q020: DVD player
  Q021: Pay television
  Q022: Mobile phones
  Q023: Landline
  Q024: Computers
  Q025: Internet at home
  Q026: Finishing school
  Q027: Schools attended
  INCOME_PER_CAPITA: Family income for each person, in minimum wages
  score: Mean of the four test scores and the essay

# The codes in words, for the tables and the calculator.
answers:
  "SG_UF_*": {AC: Acre, AL: Alagoas, AM: Amazonas, AP: Amapá, BA: Bahia, CE: Ceará,
    DF: Distrito Federal, ES: Espírito Santo, GO: Goiás, MA: Maranhão, MG: Minas Gerais,
    MS: Mato Grosso do Sul, MT: Mato Grosso, PA: Pará, PB: Paraíba, PE: Pernambuco, PI: Piauí,
    PR: Paraná, RJ: Rio de Janeiro, RN: Rio Grande do Norte, RO: Rondônia, RR: Roraima,
    RS: Rio Grande do Sul, SC: Santa Catarina, SE: Sergipe, SP: São Paulo, TO: Tocantins}
  TP_SEXO: {F: female, M: male}
  TP_ESTADO_CIVIL: {0: single, 1: married or living together, 2: divorced or separated, 3: widowed}
  TP_COR_RACA: {0: undeclared, 1: white, 2: black, 3: brown, 4: yellow, 5: indigenous}
  TP_NACIONALIDADE: {0: not given, 1: Brazilian, 2: naturalised Brazilian, 3: foreign,
    4: Brazilian born abroad}
  TP_FAIXA_ETARIA: {1: under 17, 2: "17", 3: "18", 4: "19", 5: "20", 6: "21", 7: "22", 8: "23",
    9: "24", 10: "25", 11: 26 to 30, 12: 31 to 35, 13: 36 to 40, 14: 41 to 45, 15: 46 to 50,
    16: 51 to 55, 17: 56 to 60, 18: 61 to 65, 19: 66 to 70, 20: over 70}
  TP_DEPENDENCIA_ADM_ESC: {1: federal, 2: state, 3: municipal, 4: private}
  TP_LOCALIZACAO_ESC: {1: urban, 2: rural}
  TP_SIT_FUNC_ESC: {1: open, 2: suspended, 3: closed this year, 4: closed in an earlier year}
  TP_LINGUA: {0: English, 1: Spanish}
  "IN_*": {0: "no", 1: "yes"}
  "Q00[12]": {A: no schooling, B: under five years of primary, C: five years of primary,
    D: finished primary, E: finished secondary, F: a degree, G: postgraduate, H: unknown}
  "Q00[34]": {A: farm work or fishing, B: domestic or routine service work, C: a skilled trade,
    D: technical or supervisory work, E: a profession or senior management, F: unknown}
  Q006: {A: none, B: up to 1 minimum wage, C: 1 to 1.5 wages, D: 1.5 to 2 wages, E: 2 to 2.5 wages,
    F: 2.5 to 3 wages, G: 3 to 4 wages, H: 4 to 5 wages, I: 5 to 6 wages, J: 6 to 7 wages,
    K: 7 to 8 wages, L: 8 to 9 wages, M: 9 to 10 wages, "N": 10 to 12 wages, O: 12 to 15 wages,
    P: 15 to 20 wages, Q: over 20 wages}
  Q007: {A: none, B: 1 or 2, C: 3 or 4, D: 5 or more}
  "Q00[89]": &how_many {A: none, B: one, C: two, D: three, E: four or more}
  "Q01[0-79]": *how_many
  "Q02[24]": *how_many
  Q018: &has {A: "no", B: "yes"}
  "Q02[0135]": *has
  Q026: {A: already finished, B: finishes this year, C: finishes later, D: not enrolled}
  Q027: {A: public only, B: both kinds without a full scholarship, C: both kinds on a full scholarship,
    D: private only without a full scholarship, E: private only on a full scholarship, F: none}
