"""A sweep's methods as prose, with its settings and versions, to paste into a paper."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gridrun.core.cell import Json, grouped
from gridrun.core.words import counted
from gridrun.report.sections.clustering.tables.indices import INDICES, indices_of
from gridrun.report.sections.clustering.words import number_list
from gridrun.report.words import option_words, reads_answers, sentence, series
from gridrun.store.folder import CellRecord, SweepFolder

Cells = Sequence[CellRecord]

# These repeat k and the seed, or are no settings of the method.
_UNSAID = ("_target_", "gridrun", "n_clusters", "random_state")
_FILLS = {
    "mode": "were filled with the column's mode, or for a quantity its median",
    "zero": "were filled with zero",
    "level": "counted as an answer of their own",
}
_BALANCES = {
    "none": "used as they were",
    "undersample": "balanced by undersampling the larger class",
    "weights": "weighted so that the classes counted equally",
}
_LIBRARIES = {
    "numpy": "NumPy",
    "scipy": "SciPy",
    "pandas": "pandas",
    "scikit-learn": "scikit-learn",
}


def methods(folder: SweepFolder) -> list[str]:
    """Return a paragraph for each task that has a result. The last ends with the versions."""
    paragraphs = []
    for task, describe in (("clustering", _clustering), ("classification", _classification)):
        if cells := [cell for cell in folder.cells if cell.task == task and cell.status == "ok"]:
            datasets = grouped(cells, lambda cell: cell.dataset)
            data = [_data(folder, own[0]) for own in datasets]
            paragraphs.append(" ".join([*data, *describe(cells), *_seeds(cells)]))
    *others, last = paragraphs or [""]
    return [*others, f"{last} {_software(folder)}".strip()]


def _data(folder: SweepFolder, cell: CellRecord) -> str:
    summary = folder.datasets[cell.dataset]
    steps = [*summary["steps"], *cell.details["steps"]]
    kinds = Counter(c["kind"] for c in summary["columns"] if c["role"] == "feature")
    features = counted(kinds.total(), "feature")
    features += f" ({series(f'{count} {kind}' for kind, count in kinds.most_common())})"
    text = f"The {'synthetic ' * summary['synthetic']}dataset {cell.dataset} had "
    text += f"{steps[0]['rows']:,} rows and {features}"
    if steps[-1]["rows"] == steps[0]["rows"]:
        return f"{text}."
    rules = "; ".join(step["step"] for step in steps[1:])
    return f"{text}; {steps[-1]['rows']:,} rows were left after cleaning ({rules})."


def _options(cells: Cells, group: str) -> str:
    """Name each option of a group that was used, with every value that its parameters took."""
    named = []
    for own in grouped(cells, lambda cell: option_words(cell, group)):
        if words := option_words(own[0], group):
            # The tables name a preprocessing by its option, which its words do not give away.
            name = [series(cell.axes[group] for cell in own)] * (group == "preprocessing")
            settings = "; ".join([*name, *_parameters(own, group)])
            named.append(words + f" ({settings})" * bool(settings))
    return series(named, most=30)


def _parameters(cells: Cells, group: str) -> Iterator[str]:
    nodes = [cell.config[group] for cell in cells]
    for key in dict.fromkeys(key for node in nodes for key in node):
        values = [node.get(key) for node in nodes]
        is_k = group == "algo" and key == "n_components"
        if key not in _UNSAID and not is_k and any(_is_plain(value) for value in values):
            yield f"{key} = {_values(cells, ['default' if v is None else v for v in values])}"


def _values(cells: Cells, values: Sequence[object]) -> str:
    """List a parameter's values, and say where each applied if the preprocessing decided that."""
    pairs = [(cell.axes["preprocessing"], v) for cell, v in zip(cells, values, strict=True)]
    by_value = grouped(pairs, lambda pair: repr(pair[1]))
    if len(by_value) == 1 or len(set(map(repr, pairs))) > len({name for name, _ in pairs}):
        return _alternatives(values)
    return ", ".join(
        f"{_alternatives([own[0][1]])} on {series(name for name, _ in own)}" for own in by_value
    )


def _is_plain(value: object) -> bool:
    return value is not None and not isinstance(value, dict)


def _alternatives(values: Iterable[object]) -> str:
    texts = (str(value).lower() if isinstance(value, bool) else str(value) for value in values)
    return " or ".join(dict.fromkeys(texts))


def _selection(cells: Cells) -> Iterator[str]:
    if selections := _options(cells, "selection"):
        some = "In some analyses, " * (not all(option_words(cell, "selection") for cell in cells))
        yield sentence(f"{some}features were chosen by {selections}.")


def _clustering(cells: Cells) -> Iterator[str]:
    fills = {(cell.config["dataset"].get("missing") or {}).get("fill", "mode") for cell in cells}
    unfilled = [cell for cell in cells if option_words(cell, "preprocessing") == "Gower distances"]
    if (ways := [way for fill, way in _FILLS.items() if fill in fills]) and unfilled != cells:
        but = " (Gower distances skip them)" * bool(unfilled)
        yield f"Any remaining gaps {', or '.join(ways)}{but}."
    yield f"The data were represented as {_options(cells, 'preprocessing')}."
    yield from _selection(cells)
    ks = sorted({k for cell in cells if isinstance(k := cell.axes["k"], int)})
    counts = [f"k = {number_list(ks)}"] * bool(ks)
    if any(cell.axes["k"] == "auto" for cell in cells):
        counts.append("the k at which the costs of Ward's merges jump most")
    with_k = f", with {', and with '.join(counts)}" * bool(counts)
    yield f"The rows were clustered by {_options(cells, 'algo')}{with_k}."
    if direct := [option_words(cell, "algo") for cell in cells if reads_answers(cell)]:
        yield f"For {series(direct)}, the answers themselves were clustered."
    own = [index.label for index in indices_of(cells) if index not in INDICES]
    yield (
        "Solutions were scored by the Davies-Bouldin, silhouette and Calinski-Harabasz indices"
        f"{f' and by {series(own)}' * bool(own)} in their own space, and ranked by the silhouette "
        "on Gower distances over all the features."
    )
    if any(cell.rows[0].get("evidence") != "untested" for cell in cells):
        yield "Evidence of clusters was weighed against data with each column shuffled on its own."
    for key, words in {
        "resamples": "Stability was each cluster's mean Jaccard over {} bootstrap samples.",
        "shuffles": "Dependence on the rows' order was measured over {} shuffles.",
    }.items():
        if counts := [n for cell in cells if (n := cell.config.get("stability", {}).get(key))]:
            yield words.format(_alternatives(counts))


def _classification(cells: Cells) -> Iterator[str]:
    firsts = [own[0].details for own in grouped(cells, lambda cell: cell.dataset)]
    for target in (details["target"] for details in firsts):
        share = f"{target['positives']:,} of {target['rows']:,} rows"
        yield f"The outcome was whether {target['rule']} ({share})."
    yield from _sampling([cell.config["sampling"] for cell in cells])
    yield f"The features were given as {_options(cells, 'preprocessing')}."
    yield from _selection(cells)
    yield f"The outcome was modelled by {_options(cells, 'algo')}."
    external = any(details["external_target"] for details in firsts)
    yield (
        "Every step was fitted on the development rows alone. Models were scored by the area "
        "under the ROC curve, with DeLong's 95% interval, the Kolmogorov-Smirnov statistic and "
        f"accuracy{', and were also applied to an external sample' * external}."
    )


def _sampling(samplings: Sequence[Json]) -> Iterator[str]:
    def used(key: str) -> list[float]:
        return [sampling[key] for sampling in samplings if sampling.get(key)]

    if shares := used("test_share"):
        held = _alternatives(f"{100 * share:.3g}%" for share in shares)
        stratified = ", stratified by the outcome" * (len(used("stratify")) == len(samplings))
        yield f"Of the rows, {held} were held out for testing{stratified}."
    ways = (
        _BALANCES[sampling["balance"]]
        + (f" (a sample of at most {sampling['size']:,} rows)" if sampling.get("size") else "")
        for sampling in samplings
    )
    yield f"The development rows were {_alternatives(ways)}."
    if folds := used("folds"):
        yield f"Where cross-validation was used, it had {_alternatives(folds)} folds."


def _seeds(cells: Cells) -> Iterator[str]:
    seeds = sorted({seed for cell in cells if isinstance(seed := cell.axes.get("seed"), int)})
    if seeds:
        yield f"Random steps used the seed{'s' * (len(seeds) > 1)} {number_list(seeds)}."


def _software(folder: SweepFolder) -> str:
    versions = folder.manifest["versions"]
    libraries = (
        f"{label} {versions[name]}" for name, label in _LIBRARIES.items() if name in versions
    )
    gridrun = " ".join(filter(None, ["gridrun", versions.get("gridrun")]))
    python = f"Python {versions['python']}"
    return f"The analysis was run with {gridrun} on {python}, with {series(libraries)}."
