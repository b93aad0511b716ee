"""Reading text PDFs, against pdfium's bare text and against invoice2data."""

import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.documents import bare_text, pdf_files
from benchmarks.figures import Figure, medians_in_turn, ratio
from billtray.clock import now
from billtray.domain.policy import ReadingPolicy
from billtray.domain.reading import Context
from billtray.reading.tasks import read
from tests.support.bodies import body_mail, invoice_html, table
from tests.support.office import COMMAND

RIVAL = Path(".tools/invoice2data")


def invoice2data():
    """In an environment of its own, so that its dependencies stay out of ours."""
    if not (RIVAL / "bin/invoice2data").exists():
        subprocess.run([sys.executable, "-m", "venv", RIVAL], check=True)
        subprocess.run([RIVAL / "bin/pip", "install", "--quiet", "invoice2data==1.0.1"], check=True)
    return RIVAL / "bin/invoice2data"


def bodies():
    """With a shop's style sheet, items and small print, which make up most of a real receipt."""
    styles = "".join(f".c{each} td {{padding: {each}px; color: #333}}" for each in range(60))
    small_print = "<p>You can change your plan at any time on the page of your account, where you find our terms.</p>"
    for count in range(1, 22):
        items = table("\n".join(f"Article {each} | 1 | €10.00" for each in range(count)))
        yield body_mail(
            "Your invoice", f"<style>{styles}</style>{items}{invoice_html(f'N-{count}01')}{small_print * 12}"
        )


def measure():
    context, policy = Context(now().date()), ReadingPolicy()
    with pdf_files() as files:
        contents = [file.read_bytes() for file in files]
        readings = [partial(read, data, context, policy, ()) for data in contents]
        seconds = medians_in_turn(*readings, *(partial(bare_text, data) for data in contents))
        ours, bare = seconds[: len(files)], seconds[len(files) :]
        run = partial(subprocess.run, capture_output=True, check=True)
        whole, rival = medians_in_turn(
            partial(run, [COMMAND, "extract", "--json", *files]), partial(run, [invoice2data(), *files])
        )
    of_bodies = medians_in_turn(*(partial(read, data, context, policy, ()) for data in bodies()))
    return [
        Figure(
            "Reading one mail body and printing its PDF, median", statistics.median(of_bodies) * 1000, "ms", at_most=50
        ),
        Figure("Reading one text PDF, median", statistics.median(ours) * 1000, "ms", at_most=25),
        Figure(
            "Reading one text PDF against pdfium's bare text, median",
            statistics.median(mine / theirs for mine, theirs in zip(ours, bare, strict=True)),
            "times",
            at_most=5,
            basis=f"bare text: {statistics.median(bare) * 1000:.1f} ms",
        ),
        ratio(f"Reading {len(files)} PDFs, whole process, against invoice2data", whole, rival, "s", at_most=1),
    ]
