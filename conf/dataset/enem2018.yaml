# ENEM 2018, with 2017 as the external sample: INEP's microdata, as in Rodrigues et al. (2021)
path: ${oc.env:GRIDRUN_DATA,data}/enem/MICRODADOS_ENEM_2018.csv
external:
  path: ${oc.env:GRIDRUN_DATA,data}/enem/MICRODADOS_ENEM_2017.csv
id: [NU_INSCRICAO]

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
  TP_SEXO: Sex (F female, M male)
  TP_ESTADO_CIVIL: Marital status (0 single)
  TP_COR_RACA: Race (0 undeclared, 1 white, 2 black, 3 brown, 4 yellow, 5 indigenous)
  TP_NACIONALIDADE: Nationality
  SG_UF_NASCIMENTO: State of birth
  SG_UF_ESC: State of the school
  TP_FAIXA_ETARIA: Age band (1 under 17, 2 to 10 ages 17 to 25, then five years a band)
  TP_DEPENDENCIA_ADM_ESC: School (1 federal, 2 state, 3 municipal, 4 private)
  TP_LOCALIZACAO_ESC: School location (1 urban, 2 rural)
  TP_SIT_FUNC_ESC: Operating status of the school
  TP_LINGUA: Foreign language (0 English, 1 Spanish)
  Q001: Father's schooling (A none to G postgraduate, H unknown)
  Q002: Mother's schooling (A none to G postgraduate, H unknown)
  Q003: Father's occupation group (A to E, F unknown)
  Q004: Mother's occupation group (A to E, F unknown)
  Q005: People in the household
  Q006: Family income (A none to Q, the top band)
  Q007: Domestic worker (A no, B 1-2, C 3-4, D 5 or more days a week)
  Q008: Bathrooms (A none, B one, C two, D three, E more)
  Q009: Bedrooms (A none, B one, C two, D three, E more)
  Q010: Cars (A none, B one, C two, D three, E more)
  Q011: Motorcycles (A none, B one, C two, D three, E more)
  Q012: Refrigerators (A none, B one, C two, D three, E more)
  Q013: Freezers (A none, B one, C two, D three, E more)
  Q014: Washing machines (A none, B one, C two, D three, E more)
  Q015: Clothes dryers (A none, B one, C two, D three, E more)
  Q016: Microwave ovens (A none, B one, C two, D three, E more)
  Q017: Dishwashers (A none, B one, C two, D three, E more)
  Q018: Vacuum cleaner (A no, B yes)
  Q019: Colour televisions (A none, B one, C two, D three, E more)
  Q020: DVD player (A no, B yes)
  Q021: Pay television (A no, B yes)
  Q022: Mobile phones (A none, B one, C two, D three, E more)
  Q023: Landline (A no, B yes)
  Q024: Computers (A none, B one, C two, D three, E more)
  Q025: Internet at home (A no, B yes)
  Q026: Finishing school (A finished, B this year, C later, D not enrolled)
  Q027: Schools attended (A public only, B and C both kinds, D and E private only)
  INCOME_PER_CAPITA: Family income for each person, in minimum wages
  score: Mean of the four test scores and the essay
