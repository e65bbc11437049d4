"""From a fresh install to the demo's output, compilation included."""

import subprocess
import tempfile
import venv
from pathlib import Path

from benchmarks.common import report, timed

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)

        def seconds(program: str, *arguments: object) -> str:
            command = [Path(folder, "bin", program), *map(str, arguments)]
            return f"{timed(lambda: subprocess.run(command, check=True, capture_output=True, cwd=folder))[0]:.1f} s"

        report("pip install", seconds("pip", "install", "-c", ROOT / "constraints.txt", ROOT))
        report("castbook demo, first run", seconds("castbook", "demo"), "30 s")
        report("castbook demo, again", seconds("castbook", "demo"))
