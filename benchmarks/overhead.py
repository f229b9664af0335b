"""CPU for each further call, and wall time against the ideal."""

import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import Cost, measure, play, scratch, scripted_server, take_count

_PEERS = Path(__file__).with_name("peers.py")
_FEW, _MANY = 20, 320  # bouts of 20 calls; the difference leaves out the start-up
_LATENCY, _CONCURRENCY = 0.2, 32


def inspect_python() -> Path:
    home = Path(".venv-inspect")
    if not (home / "bin/inspect").exists():
        venv.create(home, with_pip=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", "inspect-ai", "openai"], check=True)
    return home / "bin/python"


def cpu_a_call(url: str, run: Callable[[int], Cost]) -> float:
    (few_cpu, few), (many_cpu, many) = ((run(bouts).cpu, take_count(url)[0]) for bouts in (_FEW, _MANY))
    return (many_cpu - few_cpu) / (many - few)


def main() -> None:
    with scripted_server() as url, scratch() as folder:
        contenders: dict[str, Callable[[int], Cost]] = {
            "bare openai SDK": lambda bouts: measure(sys.executable, "-P", _PEERS, "sdk", url, bouts),
            "arena": lambda bouts: play(folder / f"plain{bouts}", url, bouts),
            "arena with the detector": lambda bouts: play(folder / f"detector{bouts}", url, bouts, detector=True),
            "Inspect": lambda bouts: measure(inspect_python(), "-P", _PEERS, "inspect", url, bouts),
        }
        play(folder / "download", url, 1, detector=True)  # so that no measured run fetches the embedder
        take_count(url)
        bare = 0.0
        for name, run in contenders.items():
            cpu = cpu_a_call(url, run)
            bare = bare or cpu
            print(f"{name}: {1000 * cpu:.2f} ms of CPU a call, {cpu / bare:.2f}× the SDK", flush=True)
    with scripted_server(_LATENCY) as url, scratch() as folder:
        for detector in (False, True):
            play(folder / str(detector), url, 240, 2, 2, detector=detector, concurrency=_CONCURRENCY)
            calls, seconds = take_count(url)
            ideal = calls * _LATENCY / _CONCURRENCY
            print(f"wall time, detector {detector}: {seconds / ideal:.2f}× the ideal ({calls} calls)")
