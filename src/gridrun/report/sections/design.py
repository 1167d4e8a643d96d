"""A sample's design in words: whether the results are weighted, and how."""

from collections.abc import Iterator

from gridrun.core.words import counted
from gridrun.data.summary import DataSummary
from gridrun.report.words import series

_LONELY = {
    "certainty": "taken to have been chosen for certain, and so to add no variance",
    "adjust": "measured from the overall mean",
    "average": "given the other strata's average variance",
}


def weighting(summary: DataSummary) -> str:
    """Say in a sentence whether a dataset's figures are weighted."""
    if summary.design and summary.design.weight:
        return f"Weighted by {summary.design.weight}."
    return "Unweighted: every row counts once."


def standard_errors(summary: DataSummary) -> str:
    """Say in a sentence where a dataset's standard errors come from."""
    design = summary.design
    if design is None:
        return "Standard errors take the rows for a simple random sample."
    if design.replicates:
        source = (
            f"jackknife replicates of the zones in {design.zones}"
            if design.zones
            else "replicate weights"
        )
        factor = f"with a factor of {design.factor:g}"
        return f"Standard errors are from {design.replicates} {source}, {factor}."
    strata = f"the strata in {series(design.strata)}" if design.strata else ""
    units = f"the sampling units in {series(design.psu)}" if design.psu else ""
    allowing = f", allowing for {series(filter(None, (strata, units)))}" if strata or units else ""
    return f"Standard errors are by linearisation{allowing}."


def design_sentences(summary: DataSummary) -> Iterator[str]:
    """Say all that there is to say of a dataset's design."""
    design = summary.design
    if design and design.programme:
        yield f"The file has the design columns of {design.programme}."
    yield from (weighting(summary), standard_errors(summary))
    if design and design.lonely_strata:
        strata = counted(design.lonely_strata, "stratum").replace("stratums", "strata")
        yield f"In {strata} there is one unit, which is {_LONELY[design.lonely]}."
    for name, values in summary.plausible.items():
        yield (
            f"The {len(values)} plausible values of {name} ({values[0]} to {values[-1]}) are "
            "analysed one by one and pooled by Rubin's rules (Rubin, 1987)."
        )
