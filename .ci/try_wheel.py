"""Run from an installed wheel: finds imports that only the test tools satisfy, and files left out of the package."""

import subprocess
import sys
from pathlib import Path

from api.app import create_app
from cbr import Castbook

COMMANDS = (
    "export parts --output parts.xlsx",
    "import parts parts.xlsx",
    "export episodes --output episodes.csv",
    "import episodes episodes.csv",
    "families",
    "anomalies prices",
    "anomalies records",
    "demand forecast",
    "check",
)

with Castbook("castbook.db") as book:
    book.load_sample()
    for command in COMMANDS:
        subprocess.run(
            [Path(sys.executable).with_name("castbook"), *command.split()], check=True, stdout=subprocess.DEVNULL
        )
    client = create_app(book).test_client()
    for path in ("/", "/api/v1/openapi.json", "/api/v1/health"):
        assert client.get(path).status_code == 200, path
print(f"{len(COMMANDS)} commands and the server work from the wheel")
