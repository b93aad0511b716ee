"""Making a case's change in the built-in register."""

from sqlalchemy import Connection

from billtray.domain.books.entries import How
from billtray.domain.cases.action import Dossier
from billtray.domain.cases.booking import entered, taken_out
from billtray.pipeline.cases.apply import Occasion, apply
from billtray.pipeline.cases.checks import Checks


def enter(db: Connection, checks: Checks, dossier: Dossier) -> str:
    """Returns what was done. An amendment keeps its reference, and reverses and books in one transaction."""
    case = dossier.case
    if case.to_void:
        apply(db, checks, taken_out(dossier, case, How.POSTED), Occasion())
        return "voided"
    reference = case.booking.reference if case.booking else f"BT-{case.id:06d}"
    apply(db, checks, entered(dossier, reference, How.POSTED), Occasion())
    return f"saved as {reference}"
