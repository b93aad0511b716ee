"""The case commands. A refusal exits 1 and says why."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from billtray.domain.errors import Refused
from billtray_cli.output import JsonFlag, plain, print_json, print_table

if TYPE_CHECKING:
    from billtray.domain.invoice import Field
    from billtray.pipeline.cases.actions import CaseActions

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
    from datetime import datetime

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


@contextmanager
def _acting(case_id: int, actor: str, version: int | None) -> Iterator["CaseActions"]:
    from billtray.pipeline.cases.actions import CaseActions
    from billtray.store import cases
    from billtray.wiring import Wiring

    with Wiring.load() as wiring:
        yield CaseActions(wiring, case_id, actor.strip(), version)
        with wiring.store.read() as db:
            after = cases.get(db, case_id)
    reasons = f" ({', '.join(after.reasons)})" if after.reasons else ""
    posts = " The daemon or the next sweep posts it." if after.posts_itself else ""
    print(plain(f"Case {case_id} is {after.state}{reasons}. Owner: {after.owner or 'nobody'}.{posts}"))


def _parsed(actions: "CaseActions", pairs: list[str] | None) -> dict["Field", object]:
    from billtray.reading.typed import parse_values

    if bad := [pair for pair in pairs or () if "=" not in pair]:
        raise Refused(f"Write {bad[0]} as FIELD=VALUE, like total=120.00.")
    return parse_values(dict(pair.split("=", 1) for pair in pairs or ()), actions.adapters.config.reading.date_order)


@case.command()
def claim(case_id: CaseId, actor: Actor, take_over: TakeOver = False, version: Version = None) -> None:
    """Make a case yours."""
    with _acting(case_id, actor, version) as actions:
        actions.claim(take_over=take_over)


@case.command()
def assign(case_id: CaseId, to: str, actor: Actor, take_over: TakeOver = False, version: Version = None) -> None:
    """Give a case to someone."""
    with _acting(case_id, actor, version) as actions:
        actions.assign(to, take_over=take_over)


@case.command()
def release(case_id: CaseId, actor: Actor, version: Version = None) -> None:
    """Leave your case for anyone to take."""
    with _acting(case_id, actor, version) as actions:
        actions.release()


@case.command()
def select(case_id: CaseId, sha256: str, actor: Actor, version: Version = None) -> None:
    """Choose which document of your case counts. This checks it, and posts nothing."""
    with _acting(case_id, actor, version) as actions:
        actions.select(sha256)


@case.command()
def correct(case_id: CaseId, actor: Actor, values: Values = None, version: Version = None) -> None:
    """Set some values. Doubts about the others stay."""
    with _acting(case_id, actor, version) as actions:
        actions.correct(_parsed(actions, values))


@case.command()
def accept(
    case_id: CaseId,
    actor: Actor,
    values: Values = None,
    not_duplicate: Annotated[bool, typer.Option("--not-duplicate", help="It is not the invoice it resembles.")] = False,
    difference: Annotated[bool, typer.Option("--difference", help="Although the order differs; needs --note.")] = False,
    note: Note = "",
    version: Version = None,
) -> None:
    """Confirm all values, with any corrections."""
    with _acting(case_id, actor, version) as actions:
        actions.accept(_parsed(actions, values), not_duplicate=not_duplicate, difference=difference, note=note)


@case.command()
def close(
    case_id: CaseId,
    actor: Actor,
    document: Annotated[str, typer.Option(metavar="SHA256", help="The selected document.")] = "",
    reference: Reference = "",
    version: Version = None,
) -> None:
    """Close a ready case, an unconfirmed post or a selected revision."""
    with _acting(case_id, actor, version) as actions:
        actions.close(document, reference)


@case.command()
def booked(case_id: CaseId, actor: Actor, reference: Reference = "", version: Version = None) -> None:
    """Record that a person put the selected document straight into the tracker."""
    with _acting(case_id, actor, version) as actions:
        actions.booked(reference)


@case.command("send-again")
def send_again(case_id: CaseId, actor: Actor, version: Version = None) -> None:
    """Say that an unconfirmed post is not in the tracker."""
    with _acting(case_id, actor, version) as actions:
        actions.send_again()


@case.command()
def reject(case_id: CaseId, actor: Actor, note: Note = "", version: Version = None) -> None:
    """End a case without booking it."""
    with _acting(case_id, actor, version) as actions:
        actions.reject(note)


@case.command()
def dismiss(case_id: CaseId, actor: Actor, note: Note = "", version: Version = None) -> None:
    """Set a revision aside. The case goes back to what it was."""
    with _acting(case_id, actor, version) as actions:
        actions.dismiss(note)


@case.command()
def note(case_id: CaseId, text: str, actor: Actor) -> None:
    """Add to a case's history."""
    with _acting(case_id, actor, None) as actions:
        actions.note(text)


@case.command()
def wait(
    case_id: CaseId, on: Annotated[Party, typer.Option()], actor: Actor, note: Note = "", version: Version = None
) -> None:
    """Say whom a case waits on."""
    from billtray.domain.cases.case import WaitsOn

    with _acting(case_id, actor, version) as actions:
        actions.wait(WaitsOn(on), note)


@case.command()
def merge(
    case_id: CaseId, into: Annotated[int, typer.Option(metavar="ID")], actor: Actor, version: Version = None
) -> None:
    """Move a case's documents into the case of the same invoice."""
    with _acting(case_id, actor, version) as actions:
        actions.merge(into)
    print(f"Its documents are in case {into} now, where one has to be selected.")


@case.command()
def split(
    case_id: CaseId,
    pages: Annotated[list[str], typer.Argument(help="A range for each invoice, like 1-2 3.")],
    actor: Actor,
    version: Version = None,
) -> None:
    """Split a PDF that holds several invoices."""
    from billtray.reading.typed import parse_ranges

    with _acting(case_id, actor, version) as actions:
        actions.split(parse_ranges(" ".join(pages)))
    print("The daemon or the next sweep reads each part as a document of its own.")
