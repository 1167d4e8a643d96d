"""`hydra.callbacks`, called in the sweep's own process. To a callback, each cell is a job."""

from pathlib import Path

from gridrun.config import hydra_api
from gridrun.run.plan import Plan
from gridrun.store.files import plain_path
from gridrun.store.folder import SweepFolder


class Callbacks:
    """Tells the user's callbacks, if there are any, of a sweep's start and end."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._callbacks = hydra_api.build_callbacks(plan.hydra)
        self._kind = "multirun" if plan.is_multirun else "run"

    def sweep_starts(self, folder: Path) -> None:
        """Call `on_multirun_start`, or for a single cell without -m, `on_run_start`."""
        if self._callbacks:
            config = hydra_api.config_for_callbacks(self._plan.hydra, plain_path(folder))
            getattr(self._callbacks, f"on_{self._kind}_start")(config=config)

    def sweep_ends(self, sweep: SweepFolder) -> None:
        """Call `on_job_start` and `on_job_end` for each cell in turn, and then the sweep's end."""
        if not self._callbacks:
            return
        master, folder = self._plan.hydra, plain_path(sweep.path)
        ending = {}
        for at, (planned, cell) in enumerate(zip(self._plan.cells, sweep.cells, strict=True)):
            config = hydra_api.config_for_callbacks(master, folder, planned.config, cell.name, at)
            overrides = [f"{key}={value}" for key, value in cell.axes.items() if value is not None]
            value = RuntimeError(cell.reason) if cell.status == "failed" else cell.rows
            returned = hydra_api.job_return(config, overrides, value)
            self._callbacks.on_job_start(config=config, task_function=lambda config: None)
            self._callbacks.on_job_end(config=config, job_return=returned)
            if self._kind == "run":
                ending["job_return"] = returned
        config = hydra_api.config_for_callbacks(master, folder)
        getattr(self._callbacks, f"on_{self._kind}_end")(config=config, **ending)
