"""Which actions a case allows, and what one of them changes."""

from dataclasses import replace

from billtray.domain.cases.action import Action, Changes, Dossier, check_free_for, check_not_sending, required
from billtray.domain.cases.booking import Booked, Close, Paid, Send, SendAgain, Void
from billtray.domain.cases.case import Case
from billtray.domain.cases.decisions import ActionName
from billtray.domain.cases.endings import Handled, Merge, Reject, Split
from billtray.domain.cases.linking import LinkTo, Unlink
from billtray.domain.cases.ownership import Assign, Claim, Release, Wait
from billtray.domain.cases.revisions import Dismiss, Select
from billtray.domain.cases.undoing import Reopen, Undo
from billtray.domain.cases.values import Accept, Amend, Correct, statements
from billtray.domain.errors import Refused
from billtray.domain.reasons import Reason

ACTIONS: tuple[type[Action], ...] = (
    *(Claim, Assign, Release, Wait),
    *(Correct, Accept, Amend),
    *(Select, Dismiss),
    *(Reject, Handled, Merge, Split),
    *(Close, Booked, SendAgain, Send, Void, Paid),
    *(LinkTo, Unlink),
    *(Undo, Reopen),
)


def allowed(dossier: Dossier, actor: str) -> dict[ActionName, dict[Reason, str]]:
    """The actions that this person may take now, each with the statements that it needs."""
    found = {}
    for action in ACTIONS:
        try:
            _check(action, dossier, actor)
        except Refused:
            continue
        found[action.name] = statements(dossier.case) if action is Accept else {}
    return found


def decide(dossier: Dossier, action: Action, actor: str, shown_version: int | None = None) -> Changes:
    """The action's changes. Raises Refused if it is not allowed, or if the case has changed since that version."""
    check_unchanged(dossier.case, shown_version)
    _check(type(action), dossier, required(actor, "your name"))
    changes = action.changes(dossier, actor)
    if not action.claims:
        return changes
    return replace(changes, cases=(replace(changes.cases[0], owner=actor), *changes.cases[1:]))


def check_unchanged(case: Case, shown_version: int | None) -> None:
    if shown_version is not None and shown_version != case.version:
        owner = f" It belongs to {case.owner}." if case.owner else ""
        raise Refused(f"Case {case.id} changed since it was shown.{owner} Look at it again.")


def _check(action: type[Action], dossier: Dossier, actor: str) -> None:
    if action.claims:
        check_not_sending(dossier.case)
        check_free_for(dossier.case, actor)
    action.check(dossier)
