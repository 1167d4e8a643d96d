"""The parts of a methods paragraph that every study has: data, options, seeds and versions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gridrun.core.plain import grouped
from gridrun.core.result import Details
from gridrun.core.step import K
from gridrun.core.words import counted, plural
from gridrun.data.summary import DataSummary
from gridrun.report.sections.design import design_sentences, weighting
from gridrun.report.sections.preparation import preparation_sentences, setting_words
from gridrun.report.words import (
    alternatives,
    number_list,
    option_fact,
    option_words,
    sentence,
    series,
    step_words,
)
from gridrun.store.folder import CellRecord, Records, SweepFolder

_UNSAID = ("_target_", "gridrun")
# These parameters usually repeat an axis.
_AXIS_OF = {"n_clusters": "k", "n_components": "k", "random_state": "seed"}
_LIBRARIES = ("NumPy", "SciPy", "pandas", "scikit-learn")


def methods_paragraph(folder: SweepFolder, cells: Records, own: Iterable[str]) -> str:
    """Put a study's `own` sentences between those on its data and on its seeds."""
    texts = [_data(folder, own) for own in grouped(cells, lambda cell: cell.dataset)]
    configs = grouped(cells, lambda cell: repr(cell.config["dataset"]))
    for first, *_ in configs:
        said = list(preparation_sentences(first.config["dataset"], folder.datasets[first.dataset]))
        texts += [f"For {first.dataset}:", *said] if configs[1:] and said else said
    for summary in (folder.datasets[name] for name in dict.fromkeys(c.dataset for c in cells)):
        texts += [text for text in _design(summary) if text not in texts]
    texts += own
    if seeds := sorted({seed for cell in cells if isinstance(seed := cell.axes["seed"], int)}):
        texts.append(f"Random steps used the {plural(len(seeds), 'seed')} {number_list(seeds)}.")
    return " ".join(texts)


def _design(summary: DataSummary) -> Iterator[str]:
    """Return the design's sentences, with a whole one for its weights."""
    short, design = weighting(summary), summary.design
    how = f"weighted by {design.weight}" if design and design.weight else "unweighted"
    return (
        f"The analysis was {how}." if own == short else own for own in design_sentences(summary)
    )


def software(versions: Mapping[str, str]) -> str:
    used = (name for name in _LIBRARIES if name.lower() in versions)
    libraries = series(f"{name} {versions[name.lower()]}" for name in used)
    gridrun = f"gridrun {versions.get('gridrun', '')}".strip()
    return f"The analysis was run with {gridrun} on Python {versions['python']}, with {libraries}."


def selection_used(cells: Records) -> Iterator[str]:
    """Yield the sentence on the selection of features, if there was one."""
    if selections := options_used(cells, "selection"):
        is_always = all(option_words(cell, "selection") for cell in cells)
        some = "" if is_always else "In some analyses, "
        yield sentence(f"{some}features were chosen by {selections}.")


def options_used(cells: Records, group: str) -> str:
    """Name each option of a group that was used, with every value that its parameters took."""
    named = []
    for own in grouped(cells, lambda cell: option_words(cell, group)):
        if words := option_words(own[0], group):
            # The tables name a preprocessing by its option, which its words do not give away.
            names = [series(cell.axes[group] for cell in own)] if group == "preprocessing" else []
            cited = filter(None, [option_fact(own[0], group, "cite")])
            settings = "; ".join([*cited, *names, *parameters_used(own, group)])
            named.append(f"{words} ({settings})" if settings else words)
    return series(named, most=30)


def parameters_used(cells: Records, group: str) -> Iterator[str]:
    """Yield each parameter of a group, with the values that it took."""
    nodes = [cell.config[group] for cell in cells]
    for key in dict.fromkeys(key for node in nodes for key in node):
        values = [node.get(key) for node in nodes]
        follows = _AXIS_OF.get(key) if group == "algo" or key == "random_state" else None
        repeats = follows and all(
            v in (c.axes[follows], K) for c, v in zip(cells, values, strict=True)
        )
        if key not in _UNSAID and not repeats and any(value is not None for value in values):
            yield f"{key} = {_values(cells, list(map(setting_words, values)))}"


def _values(cells: Records, values: Sequence[object]) -> str:
    """List a parameter's values, and say where each applied if the preprocessing decided that."""
    pairs = [(cell.axes["preprocessing"], v) for cell, v in zip(cells, values, strict=True)]
    by_value = grouped(pairs, lambda pair: repr(pair[1]))
    if len(by_value) == 1 or len(set(map(repr, pairs))) > len({name for name, _ in pairs}):
        return alternatives(values)
    return ", ".join(
        f"{alternatives([own[0][1]])} on {series(name for name, _ in own)}" for own in by_value
    )


def _data(folder: SweepFolder, cells: Sequence[CellRecord[Details]]) -> str:
    cell, *others = (own[0] for own in grouped(cells, lambda cell: repr(cell.details.steps)))
    summary = folder.datasets[cell.dataset]
    first, *steps = *summary.steps, *cell.details.steps
    kinds = Counter(column.kind for column in summary.columns if column.role == "feature")
    features = series(f"{count} {kind}" for kind, count in kinds.most_common())
    name = cell.dataset
    name = f"“{summary.title}” ({name})" if summary.title else name
    text = f"The {'synthetic dataset' if summary.synthetic else 'dataset'} {name} had "
    text += f"{first.rows:,} {summary.unit} and {counted(kinds.total(), 'feature')} ({features})"
    if steps and steps[-1].rows < first.rows:
        rules = "; ".join(map(step_words, steps))
        text += f"; {steps[-1].rows:,} {summary.unit} were left after cleaning ({rules})"
    for other in others:
        last = other.details.steps[-1]
        text += f", and {last.rows:,} for {option_words(other, 'algo')} ({step_words(last)})"
    return f"{text}."
