"""The labels that show a mail's state, and the rule that picks one."""

from collections.abc import Iterable
from enum import StrEnum


class Label(StrEnum):
    """In order of precedence: a mail with several documents takes the first that applies."""

    PROCESSING = "PROCESSING"  # a worker holds it now
    FOR_PROCESSING = "FOR-PROCESSING"  # waiting: new, queued for the model, or for a service that is down
    ERROR = "ERROR"  # trying again will not help
    REVIEW = "REVIEW"  # a person has to decide; nothing failed
    PROCESSED = "PROCESSED"  # posted, or settled by a person
    DUPLICATE = "DUPLICATE"  # already known
    NO_PDF = "NO-PDF"  # nothing attached that could be an invoice


WAITING = (Label.PROCESSING, Label.FOR_PROCESSING)
FINAL = tuple(label for label in Label if label not in WAITING)
# Putting one of these back in the queue asks for a fresh reading. The other final labels are just put back.
RETRIABLE = (Label.ERROR, Label.NO_PDF, Label.DUPLICATE)


def label_of(outcomes: Iterable[Label], *, held: bool) -> Label:
    """A mail's label, from the outcomes of those of its documents that count."""
    present = {*outcomes, Label.PROCESSING if held else Label.NO_PDF}
    return next(label for label in Label if label in present)
