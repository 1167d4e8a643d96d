# The nine groupings of the ENEM paper's Table 2, and a pattern for stating your own (classifiers only).
_target_: gridrun.classification.fixed.FixedGroups
# A group is a list of answers (null is a gap), a range {min, max} with its ends, or `rest`.
columns:
  TP_DEPENDENCIA_ADM_ESC:
    groups: {private or federal: [1, 4], state: [2], municipal: [3]}
    reference: private or federal
  TP_LINGUA:
    groups: {English: [0], Spanish: [1]}
    reference: English
  TP_LOCALIZACAO_ESC:
    groups: {urban: [1], rural: [2]}
    reference: urban
  NU_IDADE:
    groups: {17 or over: rest, under 17: {max: 16}}
    reference: 17 or over
  TP_FAIXA_ETARIA:
    instead_of: NU_IDADE   # INEP's later files have age bands
    groups: {17 or over: rest, under 17: [1]}
    reference: 17 or over
  TP_COR_RACA:
    groups: {white or undeclared: [0, 1], "black, brown, yellow or indigenous": rest}
    reference: white or undeclared
  SG_UF_RESIDENCIA: &state
    groups:
      SP RJ MG ES DF SC: [SP, RJ, MG, ES, DF, SC]
      GO RN PR RS: [GO, RN, PR, RS]
      the other 17: rest
    reference: SP RJ MG ES DF SC
  SG_UF_ESC:
    <<: *state
    instead_of: SG_UF_RESIDENCIA   # and the school's state, not the home's
  TP_SEXO:
    groups: {female: [F], male: [M]}
    reference: female
  Q012:
    groups: {two or more: rest, none or one: [A, B]}
    reference: two or more
  Q015:
    groups: {none: [A], one or more: rest}
    reference: none
gridrun:
  label: answers in groups stated beforehand
  input: [answers]
  output: groups
  tasks: [classification]
