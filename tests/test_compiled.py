import subprocess
import sys

CALLER = """
from hintfolio.compiled import compiled
from callee import STEP

@compiled
def step():
    return STEP

print(step(), sum(step.stats.cache_hits.values()))
"""


def test_compiled_code_is_kept_until_a_file_beside_it_changes(tmp_path):
    def answer_and_hits(step):
        (tmp_path / "callee.py").write_text(f"STEP = {step}\n")
        command = [sys.executable, "-B", "caller.py"]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout.split()

    (tmp_path / "caller.py").write_text(CALLER)
    assert [answer_and_hits(step) for step in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
