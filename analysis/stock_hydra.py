"""The plain baseline: a stock Hydra job a cell, on the joblib launcher, with scikit-learn.

    python analysis/stock_hydra.py -m hydra/launcher=joblib preprocessing=text algo=birch k=2,3

It clusters the ERCE table, or with `table=FILE` a CSV of numbers scaled to 0..1. Each job
leaves a result.json in its folder.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import hydra
import pandas as pd
from erce_baseline import birch_threshold, indices, read_answers, represent
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from sklearn.cluster import AgglomerativeClustering, Birch, KMeans
from sklearn.preprocessing import minmax_scale


@dataclass
class Config:
    table: str = ""
    preprocessing: str = "minmax"
    algo: str = "kmeans"
    k: int = 3
    seed: int = 0


ConfigStore.instance().store("config", Config)


@hydra.main(None, "config", "1.3")
def run_cell(config: Config) -> None:
    if config.table:
        points = minmax_scale(pd.read_csv(config.table))
    else:
        points = represent(read_answers(), config.preprocessing)
    algorithm = {
        "kmeans": KMeans(config.k, n_init=10, random_state=config.seed),
        "agglomerative": AgglomerativeClustering(config.k),
        "birch": Birch(threshold=birch_threshold(config.preprocessing), n_clusters=config.k),
    }[config.algo]
    result = {"preprocessing": config.preprocessing, "algo": config.algo, "k": config.k}
    result |= indices(points, algorithm.fit_predict(points))
    Path(HydraConfig.get().runtime.output_dir, "result.json").write_text(
        json.dumps(result, default=float)
    )


if __name__ == "__main__":
    run_cell()
