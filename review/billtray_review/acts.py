"""From the case page's forms to the actions on a case."""

from collections.abc import Mapping
from dataclasses import replace

from werkzeug.datastructures import MultiDict

from billtray.domain.cases.case import Case, WaitsOn
from billtray.domain.errors import Refused
from billtray.domain.invoice import DocumentType, Field
from billtray.domain.reading import DateOrder
from billtray.pipeline.cases.actions import CaseActions
from billtray.reading.typed import parse_ranges, parse_value
from billtray_review.situation import statements

Form = MultiDict[str, str]


class Mistyped(Refused):
    def __init__(self, mistakes: Mapping[Field, str]) -> None:
        super().__init__("Nothing was saved. Mend what is marked below.")
        self.mistakes = mistakes


def typed_changes(form: Form) -> dict[Field, str]:
    """Against what this person was shown, so that a form that comes back undoes nobody else's correction."""
    return {field: form[field] for field in Field if field in form and form[field] != form.get(f"was_{field}")}


def _values(form: Form, date_order: DateOrder | None) -> dict[Field, object]:
    values, mistakes = {}, {}
    for field, text in typed_changes(form).items():
        try:
            values[field] = parse_value(field, text, date_order)
        except Refused as refusal:
            mistakes[field] = str(refusal)
    if mistakes:
        raise Mistyped(mistakes)
    return values


def perform(actions: CaseActions, case: Case, form: Form) -> Case:
    """Do what the pressed button says. Its value is the act, and after a colon the document or order that it means."""
    act, _, subject = form.get("act", "").partition(":")
    note, reference = form.get(f"{act}_note", ""), form.get("reference", "")
    match act:
        case "accept" | "distinct" | "difference" | "correct" | "pick":
            return _decide(actions, case, form, act, subject, note)
        case "select":
            return replace(actions, version=actions.claim().version).select(subject)
        case "claim" | "take_over":
            return actions.claim(take_over=act == "take_over")
        case "assign":
            return actions.assign(form.get("to", ""))
        case "release":
            return actions.release()
        case "wait" if subject in tuple(WaitsOn):
            return actions.wait(WaitsOn(subject), note)
        case "note":
            return actions.note(note)
        case "reject":
            return actions.reject(note)
        case "duplicate":
            return actions.reject(f"It is a duplicate. {case.doubts[0].detail if case.doubts else ''}")
        case "dismiss":
            return actions.dismiss(note)
        case "close":
            return actions.close(case.selected, reference)
        case "booked":
            return actions.booked(reference)
        case "send_again":
            return actions.send_again()
        case "split":
            return actions.split(parse_ranges(form.get("ranges", "")))
        case "merge":
            if not (into := form.get("into", type=lambda text: int(text.strip(" #")))):
                raise Refused("Give the number of the case to merge this one into, like 12.")
            return actions.merge(into)
    raise Refused("That is not something that can be done with a case. Use the buttons on its page.")


def _decide(actions: CaseActions, case: Case, form: Form, act: str, subject: str, note: str) -> Case:
    values = _values(form, actions.adapters.config.reading.date_order)
    if act == "pick":
        return actions.correct(values | {Field.PO_NUMBERS: (subject,)})
    if act == "correct":
        if not values:
            raise Refused("No value was changed, so there is nothing to save. Decide with one of the buttons.")
        return actions.correct(values)
    if act == "accept" and form.get(Field.DOCUMENT_TYPE) == DocumentType.OTHER:  # the button then says so
        return actions.reject("It is not an invoice.")
    other_supplier = values.get(Field.SUPPLIER, case.invoice.supplier) != case.invoice.supplier
    needed = statements(case, other_supplier=other_supplier)
    if unticked := [text for reason, text in needed.items() if reason not in form.getlist("stated")]:
        raise Refused(f"To accept it, tick this first, if it is true: {unticked[0]}")
    note = " ".join([*needed.values(), note]).strip() if note.strip() or act != "difference" else ""
    return actions.accept(values, not_duplicate=act == "distinct", difference=act == "difference", note=note)
