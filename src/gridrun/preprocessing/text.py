"""Each respondent as a sentence of questions and answers, weighted by TF-IDF."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gridrun.core.arrays import Floats, RowWeights, or_ones, squared_norms
from gridrun.core.errors import check_choice
from gridrun.core.plain import Json
from gridrun.preprocessing.coding import Coding, Reading, design
from gridrun.preprocessing.representations import Representation, saved_rule

# As in scikit-learn's vectorisers.
WORD = re.compile(r"\b\w\w+\b")


@dataclass(eq=False, repr=False)
class Text(Representation):
    """TF-IDF, with scikit-learn's defaults.

    With `tokens="answers"` each pair of a question and an answer is one term. With "paper" the two
    are joined, stripped of spaces and split at punctuation, so many answers share a term.
    """

    tokens: str = "answers"
    questions: Mapping[str, str] | None = None
    fill: str = "mode"
    weights: Mapping[str, float] | None = None

    def check_parameters(self) -> None:
        check_choice("tokens", self.tokens, ("answers", "paper"))

    def rule(self, centres: Floats) -> Json:
        found, offsets = self.terms_.tocoo(), squared_norms(centres) / 2
        terms = {"answer": found.row, "term": found.col, "weight": found.data}
        return saved_rule("text", self.columns_, terms=terms, directions=centres, offsets=offsets)

    def _reading(self) -> Reading:
        return "banded" if self.tokens == "answers" else "nominal"

    def _learn(self, codes: Floats, rows: RowWeights) -> None:
        answers = design(self.columns_, codes)
        counts = self._word_counts() if self.tokens == "paper" else None
        rows = or_ones(rows, len(codes))
        rows_with_term = rows @ ((answers if counts is None else answers @ counts) != 0)
        rarity = sparse.diags_array(np.log((1 + rows.sum()) / (1 + rows_with_term)) + 1)
        terms = rarity if counts is None else counts @ rarity
        self.terms_ = sparse.csr_array(sparse.diags_array(self._root_weights()) @ terms)

    def _represent(self, codes: Floats) -> Floats:
        return sentence_vectors(self.columns_, codes, self.terms_)

    def _word_counts(self) -> sparse.csr_array:
        """Count each term in each answer's phrase."""
        phrases = [phrase for column in self.columns_ for phrase in self._phrases(column)]
        found = [(row, word) for row, phrase in enumerate(phrases) for word in WORD.findall(phrase)]
        if not found:
            raise ValueError("The questions and answers hold no word of two letters or more.")
        rows, words = zip(*found, strict=True)
        vocabulary, terms = np.unique(words, return_inverse=True)
        shape = (len(phrases), len(vocabulary))
        return sparse.csr_array((np.ones(len(rows)), (rows, terms)), shape=shape)

    def _phrases(self, column: Coding) -> list[str]:
        question = (self.questions or {}).get(column.name, column.name)
        answers = [level if column.is_text else f"{level:.15g}" for level in column.levels]
        answers += [""] if column.gap_level else []
        return [f"{question}{answer}".replace(" ", "").lower() for answer in answers]


def sentence_vectors(columns: Sequence[Coding], codes: Floats, terms: sparse.csr_array) -> Floats:
    """Add up the term weights of each row's answers, and scale the sum to length 1."""
    vectors: Floats = design(columns, codes) @ terms
    lengths = np.sqrt(squared_norms(vectors))
    vectors /= np.where(lengths > 0, lengths, 1.0)[:, None]
    return vectors
