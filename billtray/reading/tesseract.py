"""Running the Tesseract program."""

import os
import shutil
import subprocess

from billtray.domain.errors import Crashed

# Those for which the layout rules have vocabulary. Philippine invoices are in English.
_LANGUAGES = ("eng", "deu", "fra", "nld", "spa", "por", "ita", "pol", "ces")


def languages() -> str:
    """The useful languages that are installed, as Tesseract takes them. Empty if there is no Tesseract."""
    if not shutil.which("tesseract"):
        return ""
    installed = _run(["--list-langs"], b"", 30).decode(errors="replace").split()
    return "+".join(language for language in _LANGUAGES if language in installed)


def hocr(image: bytes, languages: str, layout: int, seconds: float) -> bytes:
    """`layout` is a page segmentation mode."""
    options = ["-l", languages, "--psm", str(layout), "--dpi", "300", "-c", "tessedit_create_hocr=1"]
    return _run(["stdin", "stdout", *options], image, seconds)


def _run(arguments: list[str], given: bytes, seconds: float) -> bytes:
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}  # its threads spin, and slow a busy machine to a crawl
    try:
        return subprocess.run(
            ["tesseract", *arguments], input=given, capture_output=True, timeout=seconds, env=environment, check=True
        ).stdout
    except subprocess.TimeoutExpired:
        raise Crashed("Tesseract ran out of time on one page. On a slow machine, raise reading.timeout.") from None
    except subprocess.CalledProcessError as error:
        said = " ".join(error.stderr.decode(errors="replace").split())[-200:]
        raise Crashed(f"Tesseract failed with code {error.returncode}: {said}") from None
