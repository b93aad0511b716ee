"""Whether cases reach a person, and when the jobs run."""

import ipaddress
from collections import Counter

from sqlalchemy import select

from billtray.clock import now, show_age, show_time
from billtray.config.review import ReviewSettings
from billtray.domain.cases.case import State
from billtray.store import system_state, users
from billtray.store.system_state import StateKey
from billtray.store.tables import cases
from billtray_cli import config_in_use
from billtray_cli.doctor.finding import Findings, Patient, ok, warn
from billtray_cli.service import next_runs

_POLLS_MISSED = 5


def review(patient: Patient) -> Findings:
    if not patient.store:
        return
    settings = patient.config.review
    with patient.store.read() as db:
        logins = {name.casefold() for name in users.names(db)}
        owners = Counter(
            db.scalars(select(cases.c.owner).where(cases.c.state.in_([State.WAITING, State.REVISION_REVIEW])))
        )
    problems = [*_unowned(settings, owners), *_out_of_reach(settings, owners, logins)]
    yield from problems or [ok(f"Cases go to {settings.owner}, at {settings.url}")]


def _unowned(settings: ReviewSettings, owners: Counter[str | None]) -> Findings:
    if not settings.owner:
        yield warn("New cases go to nobody. Set review.owner.")
    if owners[None]:
        yield warn(f"Open cases that nobody owns: {owners[None]}. Claim them on the page, or with billtray case claim.")


def _out_of_reach(settings: ReviewSettings, owners: Counter[str | None], logins: set[str]) -> Findings:
    if not settings.user_header:  # with it, the proxy knows who may log in
        strangers = [name for name in {*owners, settings.owner} if name and name.casefold() not in logins]
        for name in sorted(strangers):
            yield warn(f"{name} owns cases and cannot log in to the page. Run: billtray user add {name}")
        if not logins and not strangers:
            yield warn("Nobody can log in to the page. Run: billtray user add NAME")
    if not settings.url:
        reach = ", which only this machine reaches," if _is_local(settings) else ""
        yield warn(f"The page is at {settings.address}{reach} and notices cannot link to it. Set review.url.")


def _is_local(settings: ReviewSettings) -> bool:
    try:
        return ipaddress.ip_address(settings.host).is_loopback
    except ValueError:
        return settings.host == "localhost"


def jobs(patient: Patient) -> Findings:
    config = patient.config
    runs = next_runs(config, now()).items()
    yield ok("Next: " + ", ".join(f"{name} {show_time(at, at.tzinfo or config.timezone)}" for name, at in runs))
    if changed := config_in_use.changes(config):
        yield warn(config_in_use.advice(changed))
    if config.dry_run:
        yield warn("This is a dry run: no mail is labelled and nothing is posted. End it with dry_run = false.")
    if not patient.store:
        return
    with patient.store.read() as db:
        last_poll = system_state.moment(db, StateKey.LAST_POLL)
        paused = system_state.get(db, StateKey.INTAKE_PAUSED) or system_state.get(db, StateKey.POSTING_PAUSED)
    if paused:
        yield warn("Billtray is paused. Run: billtray resume")
    if last_poll and now() - last_poll > config.poll.every * _POLLS_MISSED:
        yield warn(f"The last good poll was {show_age(now() - last_poll)} ago. Is the daemon running?")
