import os
import platform
import sys
from importlib import import_module

NAMES = ("statistics", "adaptive", "tables", "overhead", "scale", "dashboard", "generation", "cluster", "ablation")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark '{unknown.pop()}'. Choose from: {', '.join(NAMES)}.")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    import_module(f"benchmarks.{name}").main()
