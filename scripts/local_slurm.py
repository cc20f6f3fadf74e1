"""Run a command with a one-node SLURM cluster of its own, which listens on loopback only.

    python scripts/local_slurm.py pytest tests/sweep/test_sweep_slurm.py

Needs root, and Debian's or Ubuntu's slurmctld, slurmd, slurm-client and munge. The partition `urgent` preempts
the default one, `normal`.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

CONFIG = """\
ClusterName=rlox
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=10
# Small, so that sweeps have to be split.
MaxArraySize=3
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8192
PartitionName=normal Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF
"""
START_SECONDS = 60


def main(command: list[str]) -> int:
    os.environ["PATH"] += os.pathsep + "/usr/sbin"
    if not command or os.geteuid() or not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))):
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with tempfile.TemporaryDirectory(prefix="rlox-slurm-") as name, ExitStack() as daemons:
        folder = Path(name)
        # munged insists that all can reach its socket.
        folder.chmod(0o755)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        host = socket.gethostname().partition(".")[0]
        (folder / "slurm.conf").write_text(CONFIG.format(host=host, folder=folder, ports=free_ports(2)))
        os.environ["SLURM_CONF"] = os.environ["RLOX_TEST_SLURM"] = str(folder / "slurm.conf")
        log = daemons.enter_context((folder / "log").open("w"))

        def start(*daemon: str) -> None:
            process = daemons.enter_context(
                subprocess.Popen(daemon, stdout=log, stderr=log, start_new_session=True)
            )
            daemons.callback(process.terminate)

        def wait_until(answer: str, *question: str) -> bool:
            deadline = time.monotonic() + START_SECONDS
            while time.monotonic() < deadline:
                reply = subprocess.run(question, capture_output=True, text=True, check=False)
                if not reply.returncode and answer in ("anything", reply.stdout.strip()):
                    return True
                time.sleep(0.2)
            return False

        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        start(
            "munged", "--foreground", *(f"--{option}={folder}/munge.{end}" for option, end in files.items())
        )
        wait_until("anything", "munge", "--no-input", f"--socket={folder}/munge.socket")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        if not wait_until("idle", "sinfo", "--noheader", "--partition=normal", "--format=%T"):
            sys.exit(f"The cluster did not start:\n{(folder / 'log').read_text()}")
        try:
            return subprocess.run(command, check=False).returncode
        finally:
            subprocess.run(["scancel", "--user=root"], check=False)
            wait_until("", "squeue", "--noheader")


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
