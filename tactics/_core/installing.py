"""The command that adds an extra. The project is on no package index, so it names the source."""

import json
import sys
from importlib import metadata
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname


def install_command(extra: str) -> str:
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {_requirement(extra)}"


def _requirement(extra: str) -> str:
    """From pip's own record of where it was installed from."""
    origin = json.loads(metadata.distribution("tactics").read_text("direct_url.json") or "{}")
    url = urlparse(origin.get("url", ""))
    path = url2pathname(url.path)
    if url.scheme == "file" and "vcs_info" not in origin and Path(path).exists():
        editable = "-e " if origin.get("dir_info", {}).get("editable") else ""
        return f'{editable}"{path}[{extra}]"'
    return f'"tactics[{extra}]"'  # The installed copy meets the name, so pip adds only the extra.
