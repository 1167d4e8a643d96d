# Each respondent as a sentence of questions and answers, weighted by TF-IDF.
_target_: gridrun.preprocessing.text.Text
tokens: answers   # a term for each answer; or paper: split at punctuation, as in the ERCE paper
gridrun:
  label: TF-IDF weights of questions and answers
  cite: Salton and Buckley, 1988
  input: [answers]
  given: [fill, weights, questions]
