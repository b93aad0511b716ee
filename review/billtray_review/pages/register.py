"""The invoices that are in the books."""

from datetime import date, datetime, time, timedelta

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from sqlalchemy import ColumnElement

from billtray.reports import browsing, register
from billtray.reports.spreadsheet import to_csv
from billtray_review.frame import page, page_number
from billtray_review.pool import pool

blueprint = Blueprint("register", __name__)

_EARLIEST, _LATEST = date(1970, 1, 1), date(9000, 1, 1)  # a half-typed year would overflow


def _conditions() -> list[ColumnElement[bool]]:
    def midnight(name: str) -> datetime | None:
        day = request.args.get(name, type=date.fromisoformat)
        return datetime.combine(min(max(day, _EARLIEST), _LATEST), time(), pool().config.timezone) if day else None

    last_day = midnight("to")
    return browsing.booked(request.args.get("q", ""), midnight("from"), last_day and last_day + timedelta(days=1))


@blueprint.get("/register")
def show() -> ResponseReturnValue:
    with pool().store.read() as db:
        return page("register.html", listing=browsing.register_page(db, _conditions(), page_number()))


@blueprint.get("/register.csv")
def download() -> Response:
    with pool().store.read() as db:
        text = to_csv(register.COLUMNS, register.standing(db, pool().config.timezone, *_conditions()))
    headers = {"Content-Disposition": "attachment; filename=register.csv"}
    return Response(text.encode("utf-8-sig"), mimetype="text/csv", headers=headers)  # Excel needs the byte-order mark
