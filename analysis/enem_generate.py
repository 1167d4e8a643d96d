"""Write two years of ENEM-like microdata at any size, in INEP's format, for the benchmark.

    python analysis/enem_generate.py FOLDER [--rows 5500000]

Rows are resampled from sample_2018.csv and sample_2017.csv under $GRIDRUN_DATA/enem/. A quarter of
the answers are then swapped for another candidate's, so that nearly every pattern is distinct, and
the scores are drawn afresh from a linear model of the sample. The files are derived from real
rows, so FOLDER must be outside the repository.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.linear_model import Ridge

FULL_SIZE = 5_500_000
YEARS = (2018, 2017)
SCORES = [f"NU_NOTA_{test}" for test in ("CN", "CH", "LC", "MT", "REDACAO")]
# These are blank together, and stay so.
SCHOOL = ["TP_DEPENDENCIA_ADM_ESC", "TP_LOCALIZACAO_ESC", "TP_SIT_FUNC_ESC"]
PERSONAL = (
    r"SG_UF_(RESIDENCIA|NASCIMENTO)|NU_IDADE|TP_(SEXO|ESTADO|COR|NACIO|LINGUA)|Q0|IN_(?!TREI)"
)
SWAPPED_SHARE = 0.25
CHUNK = 100_000


def microdata_path(folder: Path, year: int) -> Path:
    return folder / "enem" / f"MICRODADOS_ENEM_{year}.csv"


def read_sample(year: int) -> pd.DataFrame:
    path = Path(os.environ.get("GRIDRUN_DATA", "data")) / "enem" / f"sample_{year}.csv"
    if not path.is_file():
        raise SystemExit(f"{path} is missing. Set GRIDRUN_DATA to the folder that holds enem/.")
    return pd.read_csv(path, dtype=str, keep_default_na=False).loc[:, "NU_INSCRICAO":"Q027"]


def finishing(sample: pd.DataFrame) -> np.ndarray:
    return np.flatnonzero((sample["TP_ST_CONCLUSAO"] == "2") & (sample[SCORES] != "").all(axis=1))


class ScoreModel:
    """The mean score as a sum of an effect for each answer, and normal noise."""

    def __init__(self, sample: pd.DataFrame) -> None:
        rows = sample.iloc[finishing(sample)]
        score = rows[SCORES].astype(float).mean(axis=1)
        dummies = pd.get_dummies(rows[[*SCHOOL, *rows.filter(regex=PERSONAL)]], prefix_sep="=")
        fit = Ridge(alpha=50).fit(dummies, score)
        self.intercept, self.noise = fit.intercept_, (score - fit.predict(dummies)).std()
        self.effects = dict(zip(dummies, fit.coef_, strict=True))

    def effect_of(self, column: pd.Series) -> np.ndarray:
        return np.array([self.effects.get(f"{column.name}={answer}", 0.0) for answer in column])


def chunks(sample: pd.DataFrame, model: ScoreModel, rows: int, year: int):
    rng, donors = np.random.default_rng(year), finishing(sample)
    swapped = [SCHOOL, *([name] for name in sample.filter(regex=PERSONAL))]
    effects = {name: model.effect_of(sample[name]) for names in swapped for name in names}
    columns = {name: pa.array(column) for name, column in sample.items()}
    for start in range(0, rows, CHUNK):
        size = min(CHUNK, rows - start)
        own, sources = rng.integers(len(sample), size=size), {}
        for names in swapped:
            source = np.where(rng.random(size) < SWAPPED_SHARE, rng.choice(donors, size), own)
            sources |= dict.fromkeys(names, source)
        chunk = {name: column.take(sources.get(name, own)) for name, column in columns.items()}
        chunk["NU_INSCRICAO"] = pa.array(year % 100 * 10**10 + start + np.arange(size))
        mean = rng.normal(model.intercept, model.noise, size)
        mean += sum(effects[name][source] for name, source in sources.items())
        for name in SCORES:
            score = (mean + rng.normal(0, 20, size)).clip(0, 1000).round(1)
            chunk[name] = pa.array(score, mask=(sample[name] == "").to_numpy()[own])
        yield pa.table(chunk)


def generate(folder: Path, rows: int) -> None:
    if folder.resolve().is_relative_to(Path(__file__).resolve().parents[1]):
        raise SystemExit(f"{folder} is inside the repository. Choose a folder outside it.")
    paths = {year: microdata_path(folder, year) for year in YEARS}
    for path in filter(Path.exists, paths.values()):
        raise SystemExit(f"{path} exists, and may be INEP's own file. Choose another folder.")
    samples = {year: read_sample(year) for year in YEARS}
    model = ScoreModel(samples[2018])
    options = pa.csv.WriteOptions(include_header=False, delimiter=";", quoting_style="none")
    for year, path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        with unfinished.open("wb") as stream:
            stream.write(";".join(samples[year]).encode() + b"\n")
            for chunk in chunks(samples[year], model, rows, year):
                text = pa.BufferOutputStream()
                pa.csv.write_csv(chunk, text, options)
                stream.write(text.getvalue().to_pybytes().decode().encode("latin-1"))
        unfinished.rename(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=FULL_SIZE, help="rows a year")
    generate(**vars(parser.parse_args()))
