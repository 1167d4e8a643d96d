"""The child that computes a bundle, and says before each stage which cells it is for."""

import gc
import os
import re
import sys
import time
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from gridrun.core.cell import Cell
from gridrun.core.errors import GridrunError, StorageError
from gridrun.core.privacy import privacy_of
from gridrun.core.progress import listener
from gridrun.core.system.processes import report_progress
from gridrun.run.checks import open_study
from gridrun.run.users_code import code_names, import_quietly, importable_from, users_modules
from gridrun.run.workers.bundles import Job, read_job
from gridrun.store.records import outcome_files, result_files

# Fits wait to be scored together, but not so long that a stop would lose much.
LONGEST_WAIT_SECONDS = 20.0
MOST_WAITING = 64
LONGEST_REASON = 300

_VARYING = (
    (r"(?<![\w.])(?:[A-Za-z]:\\|~?/)[^\s'\"]*[/\\][^\s'\"]*", "<path>"),
    (r"\b0x[0-9a-fA-F]{6,}", "<address>"),
    (r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d[\d:.]*|\b\d\d:\d\d:\d\d[\d.]*|\b1\d{9}\.\d+", "<time>"),
)


def work(job_file: Path, together: bool) -> None:
    """Compute and record a job's unfinished cells. Without `together`, each is scored alone."""
    job = read_job(job_file)
    os.chdir(job.working_directory)
    with importable_from(job.working_directory):
        if cells := job.unfinished():
            _Worker(job, cells).run(together)
    # The next bundle may need this one's memory.
    gc.collect()


class _Worker:
    def __init__(self, job: Job, cells: Sequence[Cell]) -> None:
        self._job, self._cells = job, cells
        job.users_code.install()
        # Before the first stage, so that imports count against no cell's timeout.
        import_quietly(code_names(cells))
        self._study = open_study(cells[0].task, job.table_file, job.threads)
        self._waiting: list[tuple[Cell, Any]] = []
        self._warnings: dict[str, list[str]] = {}

    def run(self, together: bool) -> None:
        # The count of threads changes the last digits of a result.
        with threadpool_limits(1), privacy_of(self._study.table.smallest_group):
            since = time.monotonic()
            for cell in self._cells:
                # The user's own code may hang or crash, and should hold up no finished fit.
                alone = bool(cell.modules) or not together
                overdue = time.monotonic() - since > LONGEST_WAIT_SECONDS
                if alone or overdue or len(self._waiting) >= MOST_WAITING:
                    self._score()
                    since = time.monotonic()
                with self._stage(cell):
                    self._waiting.append((cell, self._study.fit(cell)))
                if alone:
                    self._score()
            self._score()
        self._study.release()

    def _score(self) -> None:
        waiting, self._waiting = self._waiting, []
        shared = len(waiting) > 1 and self._shared(waiting)
        for cell, fit in waiting:
            with self._stage(cell):
                if not shared:
                    self._study.share([fit])
                result = self._study.finish(fit)
                files = result_files(result, cell.task, self._job.schema)
                if messages := self._warnings.pop(cell.name):
                    files["warnings.txt"] = "\n".join(dict.fromkeys(messages)).encode()
                # The user's code may have been edited since the key was made.
                if not cell.modules or users_modules(code_names([cell])) == cell.modules:
                    self._job.cache.put(cell.key, files)
                self._job.record(cell, files)

    def _shared(self, waiting: Sequence[tuple[Cell, Any]]) -> bool:
        report_progress(tuple(cell.name for cell, _ in waiting))
        try:
            with self._telling(waiting[0][0].space):
                self._study.share([fit for _, fit in waiting])
        except Exception:
            # Scoring each by itself puts the error in the record of the cell that caused it.
            return False
        return True

    @contextmanager
    def _telling(self, whose: str) -> Iterator[None]:
        """Pass on a long step's progress through a file, which reaches the sweep from any node."""

        def tell(text: str) -> None:
            with suppress(OSError):
                self._job.status_file.write_text(f"{whose}: {text}", encoding="utf-8")

        token = listener.set(tell)
        try:
            yield
        finally:
            listener.reset(token)
            with suppress(OSError):
                self._job.status_file.unlink()

    @contextmanager
    def _stage(self, cell: Cell) -> Iterator[None]:
        """Announce a stage, keep its warnings, and record an error as the cell's outcome."""
        report_progress((cell.name,))
        messages = self._warnings.setdefault(cell.name, [])
        try:
            with warnings.catch_warnings(), self._telling(cell.name):
                warnings.showwarning = lambda text, kind, *_: messages.append(
                    f"{kind.__name__}: {text}"
                )
                yield
        except StorageError:
            raise
        except cell.reasons_to_skip as error:
            self._job.record(cell, outcome_files("skipped", str(error)))
        except BaseException as error:
            files = outcome_files("failed", _reason(error))
            self._job.record(cell, files | {"traceback.txt": traceback.format_exc().encode()})


def _reason(error: BaseException) -> str:
    """Describe an error in one line that is the same on every run."""
    if isinstance(error, SystemExit):
        text = f"SystemExit: it called sys.exit({error.code!r})"
    elif isinstance(error, GridrunError):
        text = str(error)
    elif isinstance(error, MemoryError):
        text = "It needs more memory than is free. Use fewer rows or columns."
    else:
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
    text = text.strip().partition("\n")[0]
    # These may hold spaces, at which the pattern of a path would end.
    for folder in (Path.cwd(), Path.home(), Path(sys.prefix)):
        if " " in str(folder):
            text = text.replace(str(folder), str(folder).replace(" ", "_"))
    for pattern, stand_in in (*_VARYING, (rf"\b{os.getpid()}\b", "<process>")):
        text = re.sub(pattern, stand_in, text)
    return text[:LONGEST_REASON]
