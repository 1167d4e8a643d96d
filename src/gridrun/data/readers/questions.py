"""Question texts, from a codebook or from the config."""

from collections.abc import Mapping
from dataclasses import replace

from gridrun.core.errors import DataError
from gridrun.data.readers.gather import gather
from gridrun.data.readers.source import open_source
from gridrun.data.spec.files import File
from gridrun.data.spec.names import Header
from gridrun.data.summary import Log
from gridrun.data.text import fold

_TEXT_HEADERS = ("question", "text", "label", "description", "pregunta", "definicion", "pergunta")


def read_questions(questions: File | Mapping[str, str], header: Header) -> dict[str, str]:
    """Return the text of each column that has one. Entries for other columns are passed over."""
    texts = _codebook(questions, header) if isinstance(questions, File) else questions
    own = Header(header.names, header.file)
    return {name: text for column, text in texts.items() if (name := own.get(column))}


def _codebook(file: File, header: Header) -> dict[str, str]:
    source = open_source(file)
    titles = list(source.names)
    source = replace(source, names=[str(at) for at in range(len(titles))])
    columns = gather(source, source.names, {}, (), Log()).columns.values()
    # The titles count as a row, since a codebook may have none.
    cells = [
        [title, *column.spread([str(value) for value in column.values.to_pylist()], "").tolist()]
        for title, column in zip(titles, columns, strict=True)
    ]
    hits = [sum(1 for cell in column if cell and header.get(cell)) for column in cells]
    names = hits.index(max(hits))
    others = [at for at in range(len(cells)) if at != names]
    if not max(hits) or not others:
        raise DataError(
            f"{source.file} should have the column names of {header.file} in one column and their "
            f"questions in another. Check {file.key}.path and {file.key}.sheet."
        )
    best = max(others, key=lambda at: (fold(titles[at]) in _TEXT_HEADERS, len("".join(cells[at]))))
    pairs = zip(cells[names], cells[best], strict=True)
    return {name: text for name, text in pairs if name and text}
