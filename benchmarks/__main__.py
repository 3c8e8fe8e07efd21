"""Every measurement of speed and memory, one after another. Run it on a quiet machine.

python -m benchmarks
"""

import subprocess
import sys

KERNELS = ("networks", "text", "rules")
JOBS = ("futures speed", "search speed", "tone", "account", "checks", "commands", "boards", "reading")

for name in (*KERNELS, *JOBS):
    print(f"\n== python -m benchmarks.{name}", flush=True)
    subprocess.run([sys.executable, "-m", *f"benchmarks.{name}".split()], check=True)
