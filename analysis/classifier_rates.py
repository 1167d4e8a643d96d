"""How often the classifiers' conclusions are right, on simulated tables whose truth is known.

    python analysis/classifier_rates.py [RUNS]

With GRIDRUN_DATA, it also sets the default logistic beside scikit-learn's on the real tables.
"""

import functools
import os
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import norm
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import gridrun
from gridrun.classification.evaluation.auc import Auc
from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.classification.study import ClassificationStudy
from gridrun.config.options import Options
from gridrun.data.load import load_dataset
from gridrun.data.table import RowGroups, Table, Target
from gridrun.report.document import Paragraph
from gridrun.report.sections.outline import make_document
from gridrun.run.plan import make_plan
from gridrun.store.folder import open_folder

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "helpers"))
import simulations

SHORT = ("preprocessing=risk_bands", "selection=stepwise")
# Each table's file, and the overrides that give it an outcome.
REAL_TABLES = {
    "dropout": ("surveys/dropout.csv", "target=Target", "positive=Dropout"),
    "student-por": ("surveys/student-por.csv", "target.column=G3", "target.threshold=12"),
    "student-por, no grades": (
        *("surveys/student-por.csv", "target.column=G3", "target.threshold=10", "exclude=[G1,G2]"),
    ),
    "wiki4HE": ("surveys/wiki4HE.csv", "target=USERWIKI", "na=[?]"),
    "turkiye": ("surveys/turkiye.csv", "target.column=difficulty", "target.threshold=4"),
    "sasr": ("surveys/sasr.csv", "target=SASR1", "positive=Agree"),
    "ERCE grade 3": (
        *("erce2019/peru_grade3.csv", "target=MAT_L1", "positive=I"),
        "exclude=[MAT_L2,MAT_L3,MAT_L4,MAT_L5,LAN_L*]",
    ),
    "PISA": ("assessments/pisa2003_nld.csv", "target.column=PV1MATH", "target.threshold=600"),
    "TIMSS": ("assessments/timss2011_aut.csv", "target.column=ASMMAT01", "target.threshold=550"),
}


@functools.cache
def planned(*overrides):
    return make_plan(["algo=logistic", *overrides], Options())


def table_of(answers, passed, schools=None):
    frame = pd.DataFrame(answers, dtype=float).add_prefix("Q")
    features, frame["passed"] = tuple(frame), pd.Categorical(np.where(passed, "yes", "no"))
    table = Table(frame, features, target=Target("passed", "yes"))
    if schools is None:
        return table
    return replace(table, groups={"school": RowGroups("school", schools)}, usual_groups="school")


def run_cell(table, seed, *overrides):
    """Return a cell's result, and its lines by sample."""
    study = ClassificationStudy(table)
    result = study.finish(study.fit(replace(planned(*overrides).cells[0], seed=seed)))
    return result, {row["sample"]: row for row in result.rows}


def most_pass(runs):
    """The mean held-out AUC when 94% pass: of each model with each class as yes, and at best."""
    found = []
    for seed in range(runs):
        answers, passed = simulations.outcome(np.random.default_rng(seed), 5000, 6, 0, 0.3, 3.2)
        rows = [
            run_cell(table_of(answers, yes), seed, *model)[1]["test_population"]["auc"]
            for model in ((), SHORT)
            for yes in (passed, ~passed)
        ]
        found.append([*rows, roc_auc_score(passed, answers.sum(axis=1))])
    return np.mean(found, axis=0)


def schools(runs, *overrides):
    """With features that only tell schools apart: mean AUC, and the rates of false findings."""
    aucs, beats_chance, fitted, held_out = [], [], [], []
    for seed in range(runs):
        table = table_of(*simulations.schools(np.random.default_rng(seed)))
        result, rows = run_cell(table, seed, *overrides)
        aucs.append(rows["test_population"]["auc"])
        beats_chance.append(rows["test_population"]["auc_low"] > 0.5)
        lines = result.files["coefficients.csv"].query("status == 'estimated'")
        fitted += list(lines["p"].dropna() < 0.05)
        held_out += list(lines["held_out_p"].dropna() < 0.05)
    return tuple(np.mean(own or [0]) for own in (aucs, beats_chance, fitted, held_out))


def sweep_of(frame, folder, *overrides):
    options = ("dataset.target=passed", "cache=false", "report=false", "jobs=1")
    return gridrun.sweep(*options, *overrides, dataset=frame, out=Path(folder) / "sweep")


def says_predicts(runs, seeds):
    """The share of sweeps of twelve cells on noise whose headline says that a model predicts."""
    grid = ("algo=logistic,tree", "preprocessing=minmax,onehot,pca", "sampling=balanced,unbalanced")
    said = 0
    for run in range(runs):
        noise = table_of(*simulations.outcome(np.random.default_rng(run), 300, 10, 0, 0)).frame
        with tempfile.TemporaryDirectory() as folder:
            sweep = sweep_of(noise, folder, *grid, f"seed=range({seeds})")
            blocks = make_document(open_folder(sweep.path)).blocks()
            paragraphs = (block for block in blocks if isinstance(block, Paragraph))
            said += any("predicts" in p.prose[0] for p in paragraphs if p.style == "headline")
    return said / runs


def chosen_by_validation(runs):
    """The share of sweeps of ten trees in which the recommended one is the best in validation."""
    agreed = 0
    for run in range(runs):
        frame = table_of(*simulations.outcome(np.random.default_rng(run), 600, 6, 0.5, 0.3)).frame
        with tempfile.TemporaryDirectory() as folder:
            grid = ("algo=tree", "algo.max_depth=range(1,11)", "sampling=cv")
            lines = sweep_of(frame, folder, *grid).results.query("sample == 'validation'")
            agreed += lines.loc[lines["recommended"], "auc"].item() == lines["auc"].max()
    return agreed / runs


def recall_on_new_rows(runs, algo):
    """The mean held-out sensitivity under threshold=recall:0.8 and weighted sampling."""
    found = []
    for seed in range(runs):
        table = table_of(*simulations.outcome(np.random.default_rng(seed), 2000, 8, 0, 0.3, -2))
        overrides = (f"algo={algo}", "sampling=weighted", "threshold=recall:0.8")
        found.append(run_cell(table, seed, *overrides)[1]["test_population"]["sensitivity"])
    return np.mean(found)


def coverage(runs, positives, negatives, auc, spread=1.0, method="score"):
    """The share of 95% intervals that hold the true AUC. `spread` is the positives' sd."""
    rng, outcome = np.random.default_rng(0), np.arange(positives + negatives) < positives
    apart, covered = norm.ppf(auc) * np.hypot(1, spread), 0
    for _ in range(runs):
        noise = rng.standard_normal(len(outcome))
        ranking = RankedScores.of(np.where(outcome, apart + spread * noise, noise), outcome)
        low, high = Auc.of(ranking).interval(method)
        covered += low <= auc <= high
    return covered / runs


def beside_scikit_learn(table, seeds, *overrides):
    """Mean held-out AUCs: ours, and LogisticRegressionCV's on standardised and on 0..1 columns."""
    found = []
    for seed in seeds:
        cell = replace(planned("sampling.groups=none", *overrides).cells[0], seed=seed)
        fit = ClassificationStudy(table)._planned(cell)
        parts = fit.split.development, fit.split.held_out
        train, test = (fit.pipeline.encoder.transform(fit.own.answers.take(own)) for own in parts)
        known, unknown = (fit.own.outcome.positive[own] for own in parts)
        aucs, scaler = [fit.held_out.auc.value], StandardScaler().fit(train)
        for prepared in (scaler.transform, np.asarray):
            with warnings.catch_warnings(action="ignore"):
                peer = LogisticRegressionCV(scoring="neg_log_loss", max_iter=300)
                peer.fit(prepared(train), known)
            aucs.append(roc_auc_score(unknown, peer.decision_function(prepared(test))))
        found.append(aucs)
    return np.mean(found, axis=0)


def real_tables(folder):
    for name, (file, *keys) in REAL_TABLES.items():
        plan = planned(
            f"dataset={folder / file}", *(f"dataset.{key}" for key in (*keys, "design=none"))
        )
        yield name, load_dataset(*plan.datasets.values(), external=False).table
    plan = planned("dataset=enem2018", f"dataset.path={folder / 'enem/sample_2018.csv'}")
    yield "ENEM 2018", load_dataset(*plan.datasets.values(), external=False).table


def wide_table(seed, rows=150, items=400):
    rng = np.random.default_rng(seed)
    answers = simulations.continuum(rng, rows, items, 0.4)
    return table_of(answers, rng.random(rows) < expit(0.15 * (answers[:, :20] - 3).sum(axis=1)))


def main(runs):
    print("94% pass; ordinary yes, no; short yes, no; true model:", most_pass(runs // 10).round(3))
    for name, model in {"ordinary": (), "short": SHORT}.items():
        figures = np.round(schools(runs, *model), 3)
        print(f"Schools, {name}; AUC, beats chance, fitted p < .05, held-out p < .05:", figures)
    for seeds in (1, 3):
        print(f"Noise, {seeds} seed(s); says predicts:", says_predicts(runs // 2, seeds))
    print("Ten trees; chosen by validation:", chosen_by_validation(runs // 10))
    for algo in ("logistic", "boosting"):
        print(f"recall:0.8, {algo}; held out: {recall_on_new_rows(runs // 10, algo):.3f}")
    for case in ((10, 90, 0.9), (10, 990, 0.9), (10, 190, 0.9, 2), (5, 95, 0.95), (200, 600, 0.8)):
        both = [coverage(20 * runs, *case, method=method) for method in ("score", "delong")]
        print(f"Positives, negatives, AUC {case}; score and DeLong cover:", both)
    print("Held-out AUC: ours, and scikit-learn's on standardised and on 0..1 columns")
    wide = [beside_scikit_learn(wide_table(seed), [seed]) for seed in range(10)]
    print("150 rows of 400 items:", np.mean(wide, axis=0).round(3))
    if folder := os.environ.get("GRIDRUN_DATA"):
        for name, table in real_tables(Path(folder)):
            whole = beside_scikit_learn(table, range(5)).round(3)
            short = beside_scikit_learn(table, range(10), "sampling.size=200").round(3)
            print(f"{name}: {whole}; on 160 rows: {short}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if sys.argv[1:] else 200)
