"""A real SLURM of one node, on loopback. Opt in, as root, with GRIDRUN_TEST_SLURM=1.

It needs Debian's slurm-wlm and munge, and starts and stops daemons of its own.
"""

import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("GRIDRUN_TEST_SLURM"), reason="starts SLURM: set GRIDRUN_TEST_SLURM=1"
)

CONFIG = """\
ClusterName=gridrun
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=only Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def slurm(wait_until):
    """Yield the environment that points SLURM's commands at the running cluster."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        host = socket.gethostname().partition(".")[0]
        config = CONFIG.format(host=host, folder=folder, ports=(free_port(), free_port()))
        (folder / "slurm.conf").write_text(config)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command, env=environment))
            stack.callback(daemon.terminate)

        def is_idle():
            state = subprocess.run(["sinfo", "-ho", "%t"], env=environment, capture_output=True)
            return state.stdout.strip() == b"idle"

        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_until(is_idle)
        yield environment


def test_slurm_gives_the_tables_that_joblib_gives(slurm, faulty, gridrun, shared_files, tmp_path):
    grid = ("algo=kmeans,birch,faulty", "algo.fault=kill", "k=2,3", "cache=false", "report=false")
    gridrun(*grid, "out=joblib", status=1)
    gridrun(*grid, "hydra/launcher=submitit_slurm", "out=slurm", status=1, env=slurm)
    assert list(tmp_path.glob("slurm/launcher/.submitit/*/*_submission.sh"))
    assert shared_files(tmp_path / "joblib") == shared_files(tmp_path / "slurm")
