"""Ten times the bouts: time, memory, and reopening the finished run."""

import sys

from benchmarks.harness import measure, play, scratch, scripted_server, take_count

_SIZES = (5_000, 50_000)


def main() -> None:
    costs = []
    with scripted_server() as url, scratch() as folder:
        for bouts in _SIZES:
            costs.append(cost := play(folder / str(bouts), url, bouts, 5, 10, max_rounds=1))
            calls, seconds = take_count(url)
            print(
                f"{bouts:,} bouts: {cost.wall:.0f} s, {cost.megabytes:.0f} MB, {calls / seconds:.0f} calls a second",
                flush=True,
            )
        small, large = costs
        print(f"ratios: time {large.wall / small.wall:.2f}, memory {large.megabytes / small.megabytes:.2f}")
        rerun = play(folder / str(bouts), url, bouts, 5, 10, max_rounds=1)
        export = measure(sys.executable, "-m", "arena", "export", folder / str(bouts) / "run")
        print(f"reopening: export {export.wall:.1f} s; a rerun {rerun.wall:.1f} s, {take_count(url)[0]} calls")
