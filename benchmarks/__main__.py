"""Every measurement of speed and memory, one after another. Run it on a quiet machine.

python -m benchmarks
"""

import subprocess
import sys

for name in ("networks", "text", "rules", "commands", "boards", "reading"):
    print(f"\n== python -m benchmarks.{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
