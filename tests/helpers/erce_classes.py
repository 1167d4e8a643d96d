"""The rows and items of ERCE's grade 6 on which the latent class references were computed."""

import pyreadstat

ITEMS = [f"MS3MR{at}" for at in range(1, 8)] + [f"E3DS{at}" for at in range(1, 6)]


def grade_six(data_dir):
    """Return the pupils with at most 4 gaps in the 40 items, and those items' names."""
    pupils, _ = pyreadstat.read_sav(data_dir / "erce2019/grade6_socioemotional_all_countries.sav")
    items = list(pupils.loc[:, "MS3MR1":"VD3AO6"])
    return pupils[pupils[items].isna().sum(axis=1) <= 4], items
