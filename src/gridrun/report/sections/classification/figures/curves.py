"""A classifier's curves by sample: ROC, Kolmogorov-Smirnov and calibration."""

from collections.abc import Iterator

from gridrun.core.plain import Json
from gridrun.core.privacy import smallest_group
from gridrun.report.figures.chart import GREY, HALF, INK, Chart, colour, look
from gridrun.report.figures.hints import Axes, Sheet
from gridrun.report.sections.classification import ClassifierRecord
from gridrun.report.sections.classification.words import SAMPLES

_DASHES = ((0, (1, 1.3)), (0, (4, 1.5)), "-", (0, (4, 1.2, 1, 1.2)), (0, (2.5, 1)))


def charts(cell: ClassifierRecord) -> Iterator[Chart]:
    """Yield the curves of the samples that have both classes."""
    samples = _samples(cell)
    if not samples:
        return
    caption = f"The further above the diagonal, the better the model ranks. Drawn {_steps()}."
    yield Chart("roc", "ROC curves", caption, draw_roc, samples, HALF)
    natural = [each for each in samples if each["calibration"] and not each["balanced"]]
    if natural:
        caption = (
            "Rows are grouped by their predicted probability, at the population's prevalence. On "
            "the diagonal, what was predicted came true."
        )
        yield Chart("calibration", "Calibration", caption, draw_calibration, natural, HALF)
    caption = (
        "The share of each class that is reached, going down the rows from the highest score. KS "
        f"is the widest gap between the two. It is measured on every row, and drawn {_steps()}."
    )
    yield Chart("ks", "Kolmogorov-Smirnov curves", caption, draw_ks, samples, cost=len(samples))


def _samples(cell: ClassifierRecord) -> list[Json]:
    """Return each distinct sample: without balancing, the two test samples are the same rows."""
    distinct: dict[str, Json] = {}
    for at, sample in enumerate(cell.details.samples):
        if sample.curve:
            figures = {key: cell.value(key, sample.sample) for key in ("auc", "ks", "n")}
            about = {"series": at, "label": SAMPLES[sample.rows_of], "balanced": sample.balanced}
            drawn = {"curve": sample.curve, "calibration": sample.calibration}
            distinct[repr([sample.curve, figures])] = about | drawn | figures
    return list(distinct.values())


def _square(sheet: Sheet, x_label: str, y_label: str, end: float = 1) -> Axes:
    axes = sheet.panel((44, 6, 176, 176), x_label, y_label)
    axes.plot([0, end], [0, end], color=GREY, linewidth=0.6)
    axes.locator_params(nbins=5)
    return _in_percent(axes, end)


def _in_percent(axes: Axes, end: float = 1) -> Axes:
    axes.set(xlim=(0, end), ylim=(0, end))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    return axes


def draw_roc(sheet: Sheet, samples: list[Json]) -> None:
    axes, key = _square(sheet, "False positive rate", "True positive rate"), []
    for sample in samples:
        series = sample["series"]
        style: Json = {"color": colour(series), "linestyle": _DASHES[series % 5]}
        axes.plot(sample["curve"].fpr, sample["curve"].tpr, clip_on=False, **style)
        key.append((f"{sample['label']}: AUC {sample['auc']:.1%}", style))
    sheet.legend(key, 24)


def draw_calibration(sheet: Sheet, samples: list[Json]) -> None:
    """Draw the observed share of positives against the predicted one."""
    groups = [group for sample in samples for group in sample["calibration"]]
    end = min(1, 1.08 * max(max(group.predicted, group.observed) for group in groups))
    axes = _square(sheet, "Mean predicted probability", "Observed share of positives", end)
    for sample in samples:
        xs, ys = zip(*((g.predicted, g.observed) for g in sample["calibration"]), strict=True)
        axes.plot(xs, ys, linewidth=0.9, markersize=3.5, clip_on=False, **look(sample["series"]))
    sheet.legend([(f"{s['label']} (n = {s['n']:,})", look(s["series"])) for s in samples], 24)


def draw_ks(sheet: Sheet, samples: list[Json]) -> None:
    styles: dict[str, Json] = {
        "tpr": {"color": colour(0)},
        "fpr": {"color": colour(5), "linestyle": _DASHES[1]},
    }
    sheet.legend([("Positives", styles["tpr"]), ("Negatives", styles["fpr"])], 44)
    across = 2 if len(samples) in (2, 4) else 3
    step = sheet.width / across
    for at, sample in enumerate(samples):
        if at % across == 0:
            top = sheet.height + 23
        box = (at % across * step + 44, top, step - 58, 104)
        axes = sheet.panel(box, "Rows, highest score first", "Share of the class", sample["label"])
        curve = sample["curve"]
        for rate, style in styles.items():
            axes.plot(curve.share, getattr(curve, rate), clip_on=False, **style)
        steps = zip(curve.share, curve.tpr, curve.fpr, strict=True)
        share, *gap = max(steps, key=lambda point: abs(point[1] - point[2]))
        axes.plot([share, share], gap, color=INK, linewidth=0.9)
        axes.text(0.99, 0.05, f"KS {sample['ks']:.1%}", ha="right")
        _in_percent(axes).set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])


def _steps() -> str:
    return f"in steps of at least {smallest_group()} rows"
