"""The PDFs that the reading benchmarks work on."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pypdfium2

from tests.support.layouts import make_invoice, make_style


@contextmanager
def pdf_files():
    """The folder given with --files, or else 40 generated invoices, every fifth beyond the general rules."""
    if folder := os.environ.get("BENCH_FILES"):
        yield sorted(Path(folder).glob("*.pdf"))
        return
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(40):
            Path(folder, f"{seed:02}.pdf").write_bytes(make_invoice(make_style(seed, odd=seed % 5 == 0), seed).pdf)
        yield sorted(Path(folder).iterdir())


def bare_text(data):
    with pypdfium2.PdfDocument(data) as document:
        return "\n".join(page.get_textpage().get_text_range() for page in document)
