"""The ENEM study with pandas, statsmodels and scikit-learn alone: what gridrun is timed against.

    python analysis/enem_baseline.py MICRODADOS_ENEM_2018.csv MICRODADOS_ENEM_2017.csv

It takes the steps of `experiment=enem2018 preprocessing.ordered=false`, balanced and then
unbalanced. It reads only the columns that it needs, and fits every stepwise move, as R does.
"""

import re
import sys
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.stats import chi2_contingency
from scipy.stats.contingency import association
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import train_test_split

SCORES = [f"NU_NOTA_{test}" for test in ("CN", "CH", "LC", "MT", "REDACAO")]
AUDIENCE = {"TP_ENSINO": 1, "IN_TREINEIRO": 0, "TP_ST_CONCLUSAO": 2}
AUDIENCE |= {f"TP_PRESENCA_{test}": 1 for test in ("CN", "CH", "LC", "MT")}
CANDIDATE = re.compile(
    r"SG_UF_(RESIDENCIA|NASCIMENTO)|NU_IDADE|IN_(?!TREINEIRO)|Q0"
    r"|TP_(SEXO|ESTADO|COR|NACIONALIDADE|DEPENDENCIA|LOCALIZACAO|SIT|LINGUA)"
)
WAGE_ENDS = np.array([0, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20])
WAGES = dict(zip("ABCDEFGHIJKLMNOPQ", [0, *(WAGE_ENDS[1:] + WAGE_ENDS[:-1]) / 2, 20], strict=True))
BANDS = np.array(["Terrible", "Very bad", "Bad", "Neutral", "Good", "Very good", "Excellent"])
BAND_EDGES = [0.5, 0.67, 0.9, 1.1, 1.5, 2]
PAPER_SIZE = 100_542


def load(path, **read):
    """Return the audience's answers and whether each scored high."""
    rows = pd.read_csv(
        path,
        usecols=lambda name: bool(CANDIDATE.match(name)) or name in SCORES or name in AUDIENCE,
        **({"sep": ";", "encoding": "latin-1"} | read),
    )
    rows = rows[rows[list(AUDIENCE)].eq(AUDIENCE).all(axis=1) & rows[SCORES[-1]].notna()]
    score = rows[SCORES].mean(axis=1)
    low, high = score.quantile([0.25, 0.75])
    score = score[score.between(low - 1.5 * (high - low), high + 1.5 * (high - low))]
    answers = rows.loc[score.index, list(filter(CANDIDATE.match, rows))]
    income = (answers["Q006"].map(WAGES) / answers["Q005"]).round(9)
    return answers.assign(INCOME_PER_CAPITA=income), score >= score.quantile(0.75)


def levels_of(column, cuts):
    if cuts is not None:
        column = pd.cut(column, [-np.inf, *cuts, np.inf], labels=False)
    return column.fillna(-1 if pd.api.types.is_numeric_dtype(column) else "(gap)")


def band(column, high):
    """Return a column's decile cuts, if it needs them, and each level's band."""
    cuts = None
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > 20:
        cuts = column.quantile(np.arange(1, 10) / 10).round(9).unique()
    counts = high.groupby(levels_of(column, cuts)).agg(["size", "sum"])
    rare, unit = counts["size"] < 20, np.arange(len(counts))
    unit[rare] = -1 if counts["size"][rare].sum() >= 20 else counts["size"].argmax()
    rows, yes = counts.groupby(unit).transform("sum").T.to_numpy()
    with np.errstate(all="ignore"):
        risk = yes * (len(high) - rows) / (rows * (high.sum() - yes))
    return cuts, pd.Series(BANDS[np.searchsorted(BAND_EDGES, risk)], counts.index)


def dummies_of(groups):
    """Return each feature's indicators, without its largest group's."""
    return {
        name: pd.get_dummies(column, dtype=float).drop(columns=column.value_counts().idxmax())
        for name, column in groups.items()
    }


def fit(blocks, high):
    """Fit the columns that add to the rank. Return a line a (feature, group), and the deviance."""
    matrix = pd.concat({"": pd.DataFrame({"": 1.0}, high.index), **blocks}, axis=1)
    values = matrix.to_numpy()
    gram, kept = values.T @ values, []
    full = np.linalg.matrix_rank(gram, hermitian=True) == len(gram)
    for column in range(len(gram)):
        trial = [*kept, column]
        if full or np.linalg.matrix_rank(gram[np.ix_(trial, trial)], hermitian=True) == len(trial):
            kept = trial
    with warnings.catch_warnings(action="ignore"):
        model = sm.Logit(high.to_numpy(), values[:, kept], check_rank=False)
        result = model.fit(disp=0, maxiter=25, tol=1e-6)
        figures = {"coefficient": result.params, "se": result.bse, "p": result.pvalues}
        return pd.DataFrame(figures, matrix.columns[kept]), -2 * result.llf


def stepwise(groups, high):
    blocks, current = dummies_of(groups), list(groups)

    def aic_and_rank(names):
        model, deviance = fit({name: blocks[name] for name in names}, high)
        return deviance + 2 * len(model), len(model)

    aic, rank = aic_and_rank(current)
    while True:
        moves = [[other for other in current if other != name] for name in current]
        moves += [[*current, name] for name in groups if name not in current]
        fits = [(*aic_and_rank(names), names) for names in moves]
        idle = [move for move in fits[: len(current)] if move[1] == rank]
        better = [move for move in fits if move[1] != rank and move[0] < aic]
        if not idle and not better:
            return groups[[name for name in groups if name in current]]
        aic, rank, current = idle[-1] if idle else min(better, key=lambda move: move[0])
        print(f"stepwise: {len(current)} features, AIC {aic:.2f}", flush=True)


def regroup(groups, bands, high):
    groups = groups.copy()
    while len(groups.columns):
        blocks = dummies_of(groups)
        model, _ = fit(blocks, high)
        p = {(f, g): model["p"].get((f, g), 2.0) for f, block in blocks.items() for g in block}
        feature, group = max(p, key=p.get)
        if p[feature, group] < 0.01:
            break
        peers = {
            g: model["coefficient"].get((feature, g), 0.0)
            for g in groups[feature].value_counts().index
        }
        own = peers.pop(group)
        into = min(peers, key=lambda peer: abs(peers[peer] - own))
        groups[feature] = groups[feature].replace(group, into)
        bands[feature] = bands[feature].replace(group, into)
        if len(peers) == 1:
            del groups[feature]
    return groups


def drop_collinear(groups, high):
    def strength(name):
        return chi2_contingency(pd.crosstab(groups[name], high), False, "log-likelihood").statistic

    kept = []
    for name in sorted(groups, key=strength, reverse=True):
        if all(association(pd.crosstab(groups[name], groups[other])) <= 0.25 for other in kept):
            kept.append(name)
    return groups[kept]


def develop(answers, high):
    """Return the final model, and a function that scores answers with it."""
    cuts, bands = {}, {}
    for name, column in answers.items():
        cuts[name], bands[name] = band(column, high)

    def groups_of(rows, names):
        return pd.DataFrame(
            {n: levels_of(rows[n], cuts[n]).map(bands[n]) for n in names}, rows.index
        )

    groups = groups_of(answers, [name for name in answers if bands[name].nunique() > 1])
    groups = stepwise(regroup(stepwise(groups, high), bands, high), high)
    groups = regroup(drop_collinear(groups, high), bands, high)
    model, _ = fit(dummies_of(groups), high)

    def score(rows):
        effects = (
            column.map(model["coefficient"][n]).fillna(0)
            for n, column in groups_of(rows, groups).items()
        )
        return sum(effects, pd.Series(model["coefficient"].iloc[0], rows.index)).round(9)

    return model, score


def balanced(high, size):
    each = min(high.value_counts().min(), size // 2)
    return high.groupby(high).sample(each, random_state=0)


def main(development_path, external_path):
    (answers, high), (later, later_high) = load(development_path), load(external_path)
    print(f"read {len(high):,} and {len(later_high):,} rows", flush=True)
    pool, held_out = train_test_split(high, test_size=0.2, stratify=high, random_state=0)
    for sampling, (development, test) in {
        "balanced": (balanced(pool, PAPER_SIZE * 4 // 5), balanced(held_out, PAPER_SIZE // 5)),
        "unbalanced": (pool, held_out),
    }.items():
        model, score = develop(answers.loc[development.index], development)
        print(model.to_string())
        for sample, (rows, outcome) in {
            "development": (answers, development),
            "test": (answers, test),
            "test_population": (answers, held_out),
            "external_balanced": (later, balanced(later_high, PAPER_SIZE)),
            "external_unbalanced": (later, later_high),
        }.items():
            scores = score(rows.loc[outcome.index])
            false, true, _ = roc_curve(outcome, scores)
            ks, accuracy = np.abs(true - false).max(), ((scores >= 0) == outcome).mean()
            auc = roc_auc_score(outcome, scores)
            print(
                f"{sampling} {sample}: KS {ks:.3f} accuracy {accuracy:.3f} AUC {auc:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
