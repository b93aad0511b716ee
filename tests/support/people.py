"""A person who takes whichever action a case allows, and who keeps the tracker in step with what they say of it."""

from decimal import Decimal

from billtray.domain.books.links import LinkKind
from billtray.domain.cases.case import WaitsOn
from billtray.domain.cases.decisions import ActionName
from billtray.domain.cases.machine import allowed
from billtray.domain.invoice import Field
from billtray.pipeline.cases import dossiers
from billtray.store import cases
from tests.support.invoices import ISSUED

_OF_NO_INTEREST = {ActionName.ASSIGN, ActionName.RELEASE, ActionName.CLAIM}


def choices(office):
    """Each (dossier, action's name) that is open to Ana."""
    with office.wiring.store.read() as db:
        found = [dossiers.load(db, office.wiring, case.id) for case in cases.where(db)]
    return [(each, name) for each in found for name in allowed(each, "ana") if name not in _OF_NO_INTEREST]


def take(office, dossier, name, pick, *, on_page=False):
    """`pick` is any number, and chooses among the arguments. Raises Refused as the product does."""
    case, count = dossier.case, len(office.cases())
    other, versions = int(office.cases()[pick % count]["id"]), sorted(dossier.documents)
    arguments = {
        ActionName.WAIT: [(WaitsOn.SUPPLIER, WaitsOn.US)[pick % 2]],
        ActionName.CORRECT: [{Field.DUE_DATE: ISSUED}],
        ActionName.AMEND: [{Field.TOTAL: Decimal(12 * (pick + 1))}, "The amount was agreed anew."],
        ActionName.SELECT: [versions[pick % len(versions)], True],
        ActionName.MERGE: [other],
        ActionName.SPLIT: [[(1, 1)]],
        ActionName.CLOSE: [case.selected, f"H-{case.id}-{case.version}"],
        ActionName.BOOKED: [f"H-{case.id}-{case.version}"],
        ActionName.VOID: ["It is not ours."],
        ActionName.PAID: [ISSUED],
        ActionName.LINK: [other, list(LinkKind)[pick // count % len(LinkKind)]],
    }
    return getattr(office.act(case.id, on_page=on_page), name)(*arguments.get(name, ()))


def mirror(office, tracker, before):
    """Make in the tracker the changes that a person has just said are made there. `before` is the earlier register."""
    after = {each["reference"]: each for each in office.entries()}
    for reference in {each["reference"] for each in before} - after.keys():
        tracker.remove(reference)
    for reference in after.keys() - {each["reference"] for each in before}:
        tracker.invoices.append(after[reference] | {"id": reference})
