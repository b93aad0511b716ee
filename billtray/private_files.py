"""Files in the state directory that only the services may read."""

import os
import tempfile
from pathlib import Path


def write_private(path: Path, text: str) -> None:
    """Replaces the file in one step, so that a reader or a crash never meets half of it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}")  # with mode 0600
    try:
        with os.fdopen(handle, "w") as stream:
            if os.geteuid() == 0:  # under sudo, the service's user has to be able to read it
                folder = path.parent.stat()
                os.fchown(handle, folder.st_uid, folder.st_gid)
            stream.write(text)
            stream.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
