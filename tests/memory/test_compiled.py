import shutil
import subprocess
import sys
from pathlib import Path

KERNEL = """
from memory.compiled import kernel
from memory.constant import SIZE

@kernel
def size():
    return SIZE

print(size(), sum(size.stats.cache_hits.values()))
"""


def test_cached_code_is_used_until_any_of_the_source_changes(tmp_path):
    package = tmp_path / "memory"
    shutil.copytree(Path(__file__).parents[2] / "memory", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "probe.py").write_text(KERNEL)

    def run(size):
        (package / "constant.py").write_text(f"SIZE = {size}")
        return subprocess.check_output([sys.executable, "-B", "-m", "memory.probe"], cwd=tmp_path, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    assert len(list(tmp_path.rglob("*.nbi"))) <= 1
