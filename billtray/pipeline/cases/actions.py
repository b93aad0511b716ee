"""What a person can do with a case. Each action is one transaction, and either happens whole or is refused."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePath

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.cases import case as rules
from billtray.domain.cases.case import OPEN, Case, How, State, WaitsOn
from billtray.domain.cases.decisions import Decision, decided
from billtray.domain.documents import Document
from billtray.domain.errors import Crashed, Refused
from billtray.domain.invoice import Field
from billtray.domain.labels import Label
from billtray.domain.mail import Attachment, Unpacked
from billtray.domain.reading import Learned
from billtray.domain.reasons import Reason
from billtray.pipeline.adapters import Adapters
from billtray.pipeline.cases import filing, learning
from billtray.pipeline.cases.checks import Checks
from billtray.pipeline.circuit_breaker import CircuitBreaker
from billtray.pipeline.mail import outcomes
from billtray.store import cases, documents, mail_files, mails, posts


@dataclass(frozen=True, slots=True)
class CaseActions:
    """One person's actions on one case. With `version`, each is refused if the case changed since it was shown."""

    adapters: Adapters
    case_id: int
    actor: str
    version: int | None = None

    def claim(self, *, take_over: bool = False) -> Case:
        with self._loaded() as (db, case):
            return self._hand_to(db, rules.claimed(case, self.actor, take_over=take_over), case.owner, "claimed")

    def assign(self, to: str, *, take_over: bool = False) -> Case:
        with self._loaded() as (db, case):
            rules.claimed(case, self.actor, take_over=take_over)
            return self._hand_to(db, replace(case, owner=rules.required(to, "a name")), case.owner, "assigned")

    def release(self) -> Case:
        with self._loaded() as (db, case):
            rules.check_owner(case, self.actor)
            return self._hand_to(db, replace(case, owner=None), case.owner, "released")

    def _hand_to(self, db: Connection, case: Case, previous: str | None, action: str) -> Case:
        if case.state not in OPEN:
            raise Refused(f"Case {case.id} is {case.state}, so it needs no owner.")
        if case.owner == previous:
            return case
        details = [f"to {case.owner}"] if action == "assigned" else []
        if previous not in (None, self.actor):
            action, details = "took over", [f"from {previous}", *details]
        cases.note(db, case.id, self.actor, action, " ".join(details))
        return cases.save(db, case)

    def note(self, text: str) -> Case:
        """Anyone may add one, to any case."""
        with self.adapters.store.write() as db:
            case = cases.get(db, self.case_id)
            cases.note(db, case.id, rules.required(self.actor, "your name"), "note", rules.required(text, "some text"))
            return case

    def wait(self, on: WaitsOn, note: str = "") -> Case:
        with self._owned("waiting", f"on {'the supplier' if on == WaitsOn.SUPPLIER else on}. {note}") as (db, case):
            if case.posts_itself or on == WaitsOn.SERVICE:
                raise Refused(f"Only a case that needs a person can wait on the supplier or on us, unlike {case.id}.")
            return cases.save(
                db, replace(case, waits_on=on, wait_since=case.wait_since if on == case.waits_on else now())
            )

    def select(self, sha256: str) -> Case:
        """Choose among the case's documents. The checks run at once; nothing is posted until the daemon's next pass."""
        checks = self._checks()
        with self._loaded() as (db, case):
            rules.check_changeable(case)
            rules.check_owner(case, self.actor)
            document = _document_of(db, case, sha256)
            cases.note(db, case.id, self.actor, "selected", f"{document.filename} ({document.sha256[:12]})")
            if case.resolutions and document.sha256 == case.resolutions[-1].document:
                return self._dismiss(db, case, checks)
            documents.update(db, document.sha256, case_id=case.id)
            if document.obstacle and document.obstacle.reason == Reason.REVISION_REVIEW:
                documents.update(db, document.sha256, obstacle=None)
                case = replace(case, by_hand=True)
            return checks.assess(db, replace(case, selected=document.sha256, decided_by=self.actor), tell=False)

    def correct(self, values: Mapping[Field, object]) -> Case:
        """Set some values. The doubts about the others stay."""
        if not values:
            raise Refused("That needs at least one field and its value.")
        return self._decide(Decision(values), "corrected")

    def accept(
        self,
        values: Mapping[Field, object] | None = None,
        *,
        not_duplicate: bool = False,
        difference: bool = False,
        note: str = "",
    ) -> Case:
        """Confirm the values, with any corrections. A possible duplicate or an order's difference needs its flag."""
        if difference:
            rules.required(note, "a note that says why the difference from the order is acceptable")
        return self._decide(Decision(values or {}, True, not_duplicate, difference), "accepted", note)

    def _decide(self, decision: Decision, action: str, note: str = "") -> Case:
        checks = self._checks()
        with self.adapters.store.read() as db:
            shown = cases.get(db, self.case_id)
            before, content = documents.get(db, shown.selected), documents.content(db, shown.selected)
        after = decided(before, shown, decision)
        try:
            learned = (
                self.adapters.reader.learn(content, after.invoice) if content.pages and not after.doubts else Learned()
            )
        except Crashed:  # a lesson is a bonus; the decision stands without it
            learned = Learned()
        with self._owned(action, f"{decision.describe(before)} {note}") as (db, case):
            if (case.selected, case.invoice, case.reasons) != (shown.selected, shown.invoice, shown.reasons):
                rules.check_unchanged(case, shown.version)
            if not (decision.not_duplicate and before.obstacle and before.obstacle.reason == Reason.REVISION_REVIEW):
                rules.check_no_revision(case)
            documents.update(db, case.selected, confirmed=after.confirmed, obstacle=after.obstacle)
            case = checks.assess(db, replace(case, decided_by=self.actor), tell=False)
            if not after.doubts:
                learning.remember(db, case, learned, self.actor)
            return case

    def close(self, sha256: str, reference: str) -> Case:
        checks, reference = self._checks(), rules.required(reference, "the tracker's reference")
        with self._owned() as (db, case):
            rules.check_closable(case, _document_of(db, case, sha256).sha256)
            return filing.close_outside(db, case, self.actor, reference, How.BY_HAND, checks)

    def booked(self, reference: str) -> Case:
        """A person put the selected document into the tracker themselves. Any open case may end so."""
        checks, reference = self._checks(), rules.required(reference, "the tracker's reference")
        with self._owned() as (db, case):
            return filing.close_outside(db, case, self.actor, reference, How.BY_HAND, checks)

    def send_again(self) -> Case:
        """A person looked, and the unconfirmed post is not in the tracker."""
        checks = self._checks()
        with self._owned("send again", "It is not in the tracker.") as (db, case):
            rules.check_no_revision(case)
            if Reason.POST_UNCONFIRMED not in case.reasons:
                raise Refused(f"Case {case.id} has no unconfirmed post.")
            posts.forget(db, case.id)
            for mail_file in outcomes.unsettled(db, case.id):
                mails.update(db, mail_file.mail_id, maybe_posted=False)
            return checks.assess(db, replace(case, decided_by=self.actor), tell=False)

    def reject(self, note: str = "") -> Case:
        with self._owned("rejected", note) as (db, case):
            rules.check_rejectable(case)
            detail = f"By {self.actor}. {note}".strip()
            return filing.end(db, case, State.REJECTED, Label.PROCESSED, Reason.REJECTED, detail)

    def dismiss(self, note: str = "") -> Case:
        """The revision does not count. The case goes back to what it was."""
        checks = self._checks()
        with self._owned("dismissed", note) as (db, case):
            if case.state != State.REVISION_REVIEW and not case.resolutions and not case.by_hand:
                raise Refused(f"Case {case.id} has no revision to dismiss.")
            return self._dismiss(db, case, checks)

    def _dismiss(self, db: Connection, case: Case, checks: Checks) -> Case:
        ending = (Label.PROCESSED, Reason.DISMISSED, f"By {self.actor}.")
        if case.resolutions:
            booked = case.resolutions[-1]
            return filing.end(
                db, replace(case, selected=booked.document, invoice=booked.invoice), State.CLOSED, *ending
            )
        files = outcomes.unsettled(db, case.id)
        revisions = [each for each in files if each.sha256 != case.selected]
        if len(revisions) in (0, len(files)):  # it revised a row of the tracker, or a case that was rejected
            return filing.end(db, case, State.REJECTED, *ending)
        outcomes.conclude(db, revisions, *ending)
        return checks.assess(db, case, tell=False)

    def merge(self, into: int) -> Case:
        """This case's documents are versions of another case's invoice. Returns that case, to select among them."""
        with self._owned("merged", f"into case {into}") as (db, case):
            target = cases.get(db, into)
            if target.id == case.id or target.sending or case.resolutions or posts.of_case(db, case.id):
                raise Refused(
                    f"Case {case.id} cannot be merged into case {into}: they must be two cases, "
                    "the first never sent to the books, and the second not being sent now."
                )
            if target.state in OPEN:
                target = rules.claimed(target, self.actor)
            for document in documents.of_case(db, case.id):
                documents.update(db, document.sha256, case_id=into, obstacle=None)
            for mail_file in mail_files.of_case(db, case.id):
                mail_files.update(db, mail_file.id, case_id=into)
            filing.end(db, case, State.REJECTED, None, Reason.PASSED_OVER, "")
            detail = f"{self.actor} merged case {case.id} into this one."
            cases.note(db, into, self.actor, "merged", f"case {case.id} into this one")
            return filing.await_selection(db, replace(target, owner=self.actor), detail, tell=False)

    def split(self, ranges: Sequence[tuple[int, int]]) -> Case:
        """Make a document of each range of pages. Each then goes the way of any other."""
        with self.adapters.store.read() as db:
            whole = documents.get(db, cases.get(db, self.case_id).selected)
            data, pages = documents.original(db, whole.sha256), len(documents.content(db, whole.sha256).pages)
        _check_ranges(ranges, pages)
        stem = PurePath(whole.filename).stem
        parts = tuple(
            Attachment(f"{stem} p{first}-{last}.pdf", "application/pdf", self.adapters.reader.cut(data, first, last))
            for first, last in ranges
        )
        detail = "Split into pages " + ", ".join(f"{first}-{last}" for first, last in ranges) + "."
        with self._owned("split", detail) as (db, case):
            rules.check_no_revision(case)
            if case.resolutions or posts.of_case(db, case.id) or case.selected != whole.sha256:
                raise Refused(f"Case {case.id} was sent to the books or has changed, so it cannot be split.")
            files = outcomes.unsettled(db, case.id)
            source = next((each for each in files if each.sha256 == whole.sha256), files[0])
            outcomes.queue_files(db, mails.get(db, source.mail_id), Unpacked(parts, ()))
            outcomes.conclude(db, [source], None, Reason.PASSED_OVER, detail)
            # Without a supplier it is no invoice's case, so its first part is not taken for a rejected one.
            return filing.end(
                db, replace(case, supplier_id=None), State.REJECTED, Label.PROCESSED, Reason.HANDLED, detail
            )

    def _checks(self) -> Checks:
        return Checks(self.adapters.config, CircuitBreaker(self.adapters).order_book(even_if_down=True))

    @contextmanager
    def _loaded(self) -> Iterator[tuple[Connection, Case]]:
        rules.required(self.actor, "your name")
        with self.adapters.store.write() as db:
            case = cases.get(db, self.case_id)
            rules.check_unchanged(case, self.version)
            yield db, case

    @contextmanager
    def _owned(self, action: str | None = None, detail: str = "") -> Iterator[tuple[Connection, Case]]:
        """An open case that is ours, or was free and is ours now."""
        with self._loaded() as (db, case):
            rules.check_changeable(case)
            if case.owner is None:
                cases.note(db, case.id, self.actor, "claimed")
            case = rules.claimed(case, self.actor)
            if action:
                cases.note(db, case.id, self.actor, action, detail.strip())
            yield db, case


def _document_of(db: Connection, case: Case, sha256: str) -> Document:
    """By its SHA-256, or enough of the start of it."""
    known = {each.sha256 for each in mail_files.of_case(db, case.id) if each.sha256}
    named = [each for each in known if len(sha256) >= 6 and each.startswith(sha256.lower())]
    if len(named) != 1:
        raise Refused(f"Case {case.id} has no document {sha256[:64]}. See billtray case show {case.id}.")
    return documents.get(db, named[0])


def _check_ranges(ranges: Sequence[tuple[int, int]], pages: int) -> None:
    inside = all(1 <= first <= last <= pages for first, last in ranges)
    apart = all(earlier[1] < later[0] for earlier, later in pairwise(sorted(ranges)))
    if not ranges or not inside or not apart or list(ranges) == [(1, pages)]:
        raise Refused(f"Give parts of the {pages} pages that do not overlap, one for each invoice, like 1-2, 3.")
