"""The case commands. A refusal exits 1 and says why."""

from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from billtray.domain.books.links import LinkKind
from billtray.domain.errors import Refused
from billtray_cli.output import JsonFlag, plain, print_json, print_table

if TYPE_CHECKING:
    from billtray.domain.cases.action import Action
    from billtray.domain.cases.case import Case
    from billtray.domain.invoice import Field

app = typer.Typer()
case = typer.Typer(help="See and settle cases.", no_args_is_help=True)
app.add_typer(case, name="case")

CaseId = Annotated[int, typer.Argument(metavar="ID")]
Actor = Annotated[str, typer.Option("--as", metavar="NAME", help="Who does this.")]
Version = Annotated[int | None, typer.Option("--if-version", help="Refuse if the case is no longer at this version.")]
Note = Annotated[str, typer.Option(help="For the case's history.")]
TakeOver = Annotated[bool, typer.Option("--take-over", help="Even if it is someone else's. This is recorded.")]
Reference = Annotated[str, typer.Option(help="The invoice's reference in the tracker.")]
Values = Annotated[list[str] | None, typer.Argument(metavar="[FIELD=VALUE]...", help="Such as total='1.200,50'.")]


class Party(StrEnum):
    SUPPLIER = "supplier"
    US = "us"


@case.command("list")
def list_cases(
    only_open: Annotated[bool, typer.Option("--open", help="Leave out closed and rejected ones.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Every case, oldest first."""
    from billtray.domain.cases.case import OPEN
    from billtray.reports.cases import case_list
    from billtray.store.tables import cases
    from billtray.wiring import Wiring

    with Wiring.load().store.read() as db:
        found = case_list(db, *([cases.c.state.in_(OPEN)] if only_open else []))
    if as_json:
        return print_json(found)
    columns = ("id", "state", "supplier", "invoice_number", "total", "currency", "owner")
    return print_table((*columns, "reasons"), ((*map(each.get, columns), ", ".join(each["reasons"])) for each in found))


@case.command()
def show(case_id: CaseId, as_json: JsonFlag = False) -> None:
    """One case, with its documents and history."""
    from billtray.clock import show_time
    from billtray.reports.cases import case_details
    from billtray.wiring import Wiring

    wiring = Wiring.load()
    with wiring.store.read() as db:
        found = case_details(db, case_id)
    if as_json:
        return print_json(found)
    print(plain(f"Case {case_id}, version {found['version']}: {found['state']}. Owner: {found['owner'] or 'nobody'}."))
    for doubt in found["doubts"]:
        print(plain(f"  {doubt['reason']}: {doubt['detail']} {doubt['next_step']}"))
    print()
    columns = ("filename", "document_type", "supplier", "invoice_number", "issue_date", "total", "currency")
    versions = [
        ("*" * (each["sha256"] == found["selected"]), each["sha256"][:12], *map(each.get, columns))
        for each in found["versions"]
    ]
    print_table(("selected", "document", *columns), versions)
    for link in found["links"]:
        print(f"Link: case {link['from']} {link['kind']} case {link['to']}")
    if found["paid_on"]:
        print(f"Paid on {found['paid_on']}")
    print()
    history = [
        (
            show_time(datetime.fromisoformat(each["at"]), wiring.config.timezone),
            each["actor"],
            each["action"],
            each["detail"],
        )
        for each in found["history"]
    ]
    return print_table(("time", "who", "what", "detail"), history)


def _act(case_id: int, action: "Action", actor: str, version: int | None) -> None:
    from billtray.domain.cases.decisions import ActionName
    from billtray.pipeline.cases.actions import act
    from billtray.wiring import Wiring

    with Wiring.load() as wiring:
        outcome = act(wiring, case_id, action, actor.strip(), version)
    _print_state(outcome.case)
    if action.name in (ActionName.ACCEPT, ActionName.SPLIT, ActionName.LINK, ActionName.UNDO):
        print(plain(f"{outcome.summary}. {outcome.detail if action.name == ActionName.ACCEPT else ''}").strip())
    if outcome.decision and outcome.decision.data.parts:
        print("The daemon or the next sweep reads each other part of the file as a document of its own.")
    for case_id in outcome.returned:
        print(f"A document that is another invoice is in case {case_id} now.")
    for rested in outcome.rested:
        print(plain(f"Case {rested.id}, {rested.invoice.name}, was booked on the strength of it. Check that booking."))


def _print_state(after: "Case") -> None:
    reasons = f" ({', '.join(after.reasons)})" if after.reasons else ""
    following = " The daemon or the next sweep posts it." if after.posts_itself else ""
    if after.by_hand and not after.reasons:
        following = f" {after.outcome[2]}"
    print(plain(f"Case {after.id} is {after.state}{reasons}. Owner: {after.owner or 'nobody'}.{following}"))


def _parsed(pairs: list[str] | None) -> dict["Field", object]:
    from billtray.config import load_config
    from billtray.reading.typed import parse_values

    if bad := [pair for pair in pairs or () if "=" not in pair]:
        raise Refused(f"Write {bad[0]} as FIELD=VALUE, like total=120.00.")
    return parse_values(dict(pair.split("=", 1) for pair in pairs or ()), load_config().reading.date_order)


@case.command()
def claim(case_id: CaseId, actor: Actor, take_over: TakeOver = False, version: Version = None) -> None:
    """Make a case yours."""
    from billtray.domain.cases.ownership import Claim

    _act(case_id, Claim(take_over), actor, version)


@case.command()
def assign(case_id: CaseId, to: str, actor: Actor, take_over: TakeOver = False, version: Version = None) -> None:
    """Give a case to someone."""
    from billtray.domain.cases.ownership import Assign

    _act(case_id, Assign(to, take_over), actor, version)


@case.command()
def release(case_id: CaseId, actor: Actor, version: Version = None) -> None:
    """Leave your case for anyone to take."""
    from billtray.domain.cases.ownership import Release

    _act(case_id, Release(), actor, version)


@case.command()
def select(case_id: CaseId, sha256: str, actor: Actor, version: Version = None) -> None:
    """Choose which document of your case counts. This checks it, and posts nothing."""
    from billtray.domain.cases.revisions import Select

    _act(case_id, Select(sha256), actor, version)


@case.command()
def correct(case_id: CaseId, actor: Actor, values: Values = None, version: Version = None) -> None:
    """Set some values. Doubts about the others stay."""
    from billtray.domain.cases.values import Correct

    _act(case_id, Correct(_parsed(values)), actor, version)


@case.command()
def accept(
    case_id: CaseId,
    actor: Actor,
    values: Values = None,
    not_duplicate: Annotated[
        bool, typer.Option("--not-duplicate", help="It is another purchase than the one that it is held beside.")
    ] = False,
    difference: Annotated[bool, typer.Option("--difference", help="Although the order differs; needs --note.")] = False,
    note: Note = "",
    version: Version = None,
    one_invoice: Annotated[bool, typer.Option("--one-invoice", help="The whole file is this invoice.")] = False,
    company: Annotated[str | None, typer.Option(metavar="KEY", help="Which of [companies] it is for.")] = None,
) -> None:
    """Confirm all values, with any corrections. It prints the statements that this implies."""
    from billtray.domain.cases.values import Accept

    _act(
        case_id, Accept(_parsed(values), not_duplicate, difference, one_invoice, note, company=company), actor, version
    )


@case.command()
def close(
    case_id: CaseId,
    actor: Actor,
    document: Annotated[str, typer.Option(metavar="SHA256", help="The selected document.")] = "",
    reference: Reference = "",
    version: Version = None,
) -> None:
    """Say that a ready case, an unconfirmed post, an amendment or a void is done in the tracker."""
    from billtray.domain.cases.booking import Close

    _act(case_id, Close(document, reference), actor, version)


@case.command()
def booked(case_id: CaseId, actor: Actor, reference: Reference = "", version: Version = None) -> None:
    """Record that a person put the invoice, or its revision, straight into the tracker."""
    from billtray.domain.cases.booking import Booked

    _act(case_id, Booked(reference), actor, version)


@case.command("send-again")
def send_again(case_id: CaseId, actor: Actor, version: Version = None) -> None:
    """Say that an unconfirmed post is not in the tracker."""
    from billtray.domain.cases.booking import SendAgain

    _act(case_id, SendAgain(), actor, version)


@case.command()
def reject(case_id: CaseId, actor: Actor, note: Note = "", version: Version = None) -> None:
    """End a case without booking it."""
    from billtray.domain.cases.endings import Reject

    _act(case_id, Reject(note), actor, version)


@case.command()
def dismiss(
    case_id: CaseId,
    actor: Actor,
    note: Note = "",
    version: Version = None,
    document: Annotated[str, typer.Option(metavar="SHA256", help="Which revision. Default: the newest.")] = "",
) -> None:
    """Set one revision aside. With no other, the case goes back to what it was."""
    from billtray.domain.cases.revisions import Dismiss

    _act(case_id, Dismiss(document, note), actor, version)


@case.command()
def note(case_id: CaseId, text: str, actor: Actor) -> None:
    """Add to a case's history."""
    from billtray.pipeline.cases.actions import add_note
    from billtray.wiring import Wiring

    _print_state(add_note(Wiring.load(), case_id, actor, text))


@case.command()
def wait(
    case_id: CaseId, on: Annotated[Party, typer.Option()], actor: Actor, note: Note = "", version: Version = None
) -> None:
    """Say whom a case waits on. While that is the supplier, it is not posted."""
    from billtray.domain.cases.case import WaitsOn
    from billtray.domain.cases.ownership import Wait

    _act(case_id, Wait(WaitsOn(on), note), actor, version)


@case.command()
def merge(
    case_id: CaseId, into: Annotated[int, typer.Option(metavar="ID")], actor: Actor, version: Version = None
) -> None:
    """Move a case's documents into the case of the same invoice."""
    from billtray.domain.cases.endings import Merge

    _act(case_id, Merge(into), actor, version)
    print(f"Its documents are in case {into} now, where one has to be selected.")


@case.command()
def split(
    case_id: CaseId,
    pages: Annotated[list[str], typer.Argument(help="A range for each invoice, like 1-2 3.")],
    actor: Actor,
    version: Version = None,
) -> None:
    """Split a PDF that holds several invoices. Pages that are left out become a part too."""
    from billtray.domain.cases.endings import Split
    from billtray.reading.typed import parse_ranges

    _act(case_id, Split(parse_ranges(" ".join(pages))), actor, version)


@case.command()
def undo(case_id: CaseId, actor: Actor, version: Version = None) -> None:
    """Take back the latest decision, and what was learned from it. This never posts."""
    from billtray.domain.cases.undoing import Undo

    _act(case_id, Undo(), actor, version)


@case.command()
def reopen(case_id: CaseId, actor: Actor, version: Version = None) -> None:
    """Open a case that was rejected, voided or otherwise ended unbooked. This never posts."""
    from billtray.domain.cases.undoing import Reopen

    _act(case_id, Reopen(), actor, version)


@case.command()
def void(case_id: CaseId, actor: Actor, note: Note = "", version: Version = None) -> None:
    """Take a booked invoice out of the books. Needs --note."""
    from billtray.domain.cases.booking import Void

    _act(case_id, Void(note), actor, version)


@case.command()
def amend(case_id: CaseId, actor: Actor, values: Values = None, note: Note = "", version: Version = None) -> None:
    """Correct a booked invoice. Needs --note."""
    from billtray.domain.cases.values import Amend

    _act(case_id, Amend(_parsed(values), note), actor, version)


@case.command()
def link(
    case_id: CaseId,
    to: Annotated[int, typer.Option(metavar="ID")],
    kind: Annotated[LinkKind, typer.Option(help="What this case is to the other.")],
    actor: Actor,
    version: Version = None,
) -> None:
    """Say that two cases belong to one purchase. Their entries are corrected to fit."""
    from billtray.domain.cases.linking import LinkTo

    _act(case_id, LinkTo(to, kind), actor, version)


@case.command()
def unlink(
    case_id: CaseId,
    actor: Actor,
    other: Annotated[int | None, typer.Option("--from", metavar="ID", help="Default: every linked case.")] = None,
    version: Version = None,
) -> None:
    """Take a case's links away. Each case is then booked by its own document."""
    from billtray.domain.cases.linking import Unlink

    _act(case_id, Unlink(other), actor, version)


@case.command()
def paid(
    case_id: CaseId,
    actor: Actor,
    on: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Default: today.")] = None,
    version: Version = None,
) -> None:
    """Record that a booked invoice is paid."""
    from billtray.clock import now
    from billtray.config import load_config
    from billtray.domain.cases.booking import Paid

    _act(case_id, Paid((on or now().astimezone(load_config().timezone)).date()), actor, version)
