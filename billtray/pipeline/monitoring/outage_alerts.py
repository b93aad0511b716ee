"""Which outages are worth an alert, and putting those into the outbox."""

from datetime import timedelta

from sqlalchemy import Connection

from billtray.clock import now, show_time
from billtray.config import Config
from billtray.domain.errors import Service
from billtray.store import alerts, outages
from billtray.store.alerts import Problem
from billtray.store.outbox import Kind

_WORTH_TELLING = timedelta(minutes=10)  # an outage that is shorter has mended itself


def has_news(db: Connection, config: Config) -> bool:
    return {problem.key for problem in _outages(db, config)} != alerts.told(db, Kind.OUTAGE).keys()


def tell(db: Connection, config: Config) -> None:
    problems = _outages(db, config)
    alerts.tell_new(db, problems)
    alerts.end_others(db, [Kind.OUTAGE], {problem.key for problem in problems})


def outage_key(service: str) -> str:
    return f"outage of {service}"


def _outages(db: Connection, config: Config) -> list[Problem]:
    down = outages.current(db)
    told = alerts.told(db, Kind.OUTAGE, Kind.NO_MAILBOX) if down else {}
    problems = []
    for name, outage in down.items():
        lasted = now() - outage.since >= _WORTH_TELLING
        if name == Service.TELEGRAM or not (lasted or outage.needs_person or outage_key(name) in told):
            continue
        is_mailbox = name == Service.MAILBOX
        problems.append(
            Problem(
                outage_key(name),
                Kind.OUTAGE,
                f"The {name} has been down since {show_time(outage.since, config.timezone)}. {outage.message}",
                since=outage.since,
                past=f"the {name} was down",
                ending="" if is_mailbox else f"The {name} works again.",  # the all-clear speaks for the mailbox
                stalls=is_mailbox,
                silent=is_mailbox and Kind.NO_MAILBOX in told,
            )
        )
    return problems
