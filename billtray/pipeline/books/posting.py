"""The last step: into the books, once. The key, the body and the state `sending` are stored before any request."""

from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.books.posts import Next, Post, PostState, after_unknown, idempotency_key
from billtray.domain.books.tracker import KnownInvoice, Origin, Reply, Response
from billtray.domain.cases.case import Case, How
from billtray.domain.documents import Document, Obstacle
from billtray.domain.duplicates import Match, Verdict, is_full_match
from billtray.domain.errors import Service, ServiceDown
from billtray.domain.mail import Attachment
from billtray.domain.queue import back_off
from billtray.domain.reasons import Reason
from billtray.pipeline.cases import duplicates, filing
from billtray.pipeline.cases.checks import Checks
from billtray.pipeline.mail import labelling, outcomes
from billtray.pipeline.steps.context import StepContext
from billtray.store import cases, documents, mails, outages, posts, suppliers, tasks

_UNKNOWNS_BEFORE_BACK_OFF = 3  # one invoice that the tracker chokes on must not hold up the others


def give_up(db: Connection, case: Case, checks: Checks, obstacle: Obstacle | None = None) -> None:
    """Hand the case to a person: as unconfirmed if a request may have been saved, else with the obstacle."""
    sent = posts.of_case(db, case.id)
    if sent and sent.unknowns:
        posts.save(db, replace(sent, state=PostState.UNCONFIRMED))
    else:
        posts.forget(db, case.id)
        documents.update(db, case.selected, obstacle=obstacle)
    case = checks.assess(db, replace(case, sending=False), tell=True)
    cases.note(db, case.id, filing.DAEMON, case.state, obstacle.detail if obstacle else ", ".join(case.reasons))


class CaseChanged(Exception):
    """A person changed the case while it was being looked up."""


class Posting:
    def __init__(self, job: StepContext) -> None:
        assert job.task.case_id
        self.job = job
        self.settings = job.adapters.config.tracker
        self.tracker = job.adapters.tracker
        self.checks = Checks(job.adapters.config, book=None)  # the orders were matched when the case became ready
        with job.adapters.store.read() as db:
            self.case = cases.get(db, job.task.case_id)
            self.document: Document = documents.get(db, self.case.selected)
            self.sent = posts.of_case(db, self.case.id)
            files = outcomes.unsettled(db, self.case.id)
            self.maybe_posted = any(mails.get(db, each.mail_id).maybe_posted for each in files)
            assert self.case.supplier_id
            self.supplier = suppliers.get(db, self.case.supplier_id)
            self.key = idempotency_key(suppliers.key_of(db, self.supplier.id), self.case.invoice)
        self.number = self.case.invoice.invoice_number or ""

    def run(self) -> None:
        if self.sent:
            return self._find_out(self.sent)
        verdict = self._posted_by_us()
        if verdict is None and self.maybe_posted and self.tracker:
            return self._find_out(self._begin())
        verdict = verdict or self._known_to_the_tracker()
        if verdict.match != Match.NONE:
            return self._hold_back(verdict)
        if self._is_withdrawn():
            return None
        if self.tracker is None:
            return self._enter_in_register()
        if self.job.breaker.is_held(Service.TRACKER):
            raise ServiceDown(Service.TRACKER, "It is in back-off.")
        return self._send(self._begin())

    def _rows(self) -> list[KnownInvoice] | None:
        rows = self.job.breaker.ask_tracker(self.number)
        if rows is None:
            return None
        with self.job.adapters.store.read() as db:
            rows = duplicates.with_our_knowledge(rows, cases.numbered(db, [self.number]))
        return [row for row in rows if self.document.may_repeat(row)]

    def _posted_by_us(self) -> Verdict | None:
        """The last line of defence, whatever the checks or a person thought: one key, one post."""
        with self.job.adapters.store.read() as db:
            twin = posts.by_key(db, self.key)
            if twin is None:
                return None
            same_day = cases.get(db, twin.case_id).invoice.issue_date == self.case.invoice.issue_date
        row = KnownInvoice(twin.reference, self.number, self.supplier.name, self.case.invoice.total)
        detail = f"Case {twin.case_id} was sent with the same supplier, number, year, currency and total."
        if same_day and twin.state == PostState.CONFIRMED:
            return Verdict(Match.DUPLICATE, row, detail)
        return Verdict(Match.POSSIBLE, row, f"{detail} If it is another invoice, book it by hand and record that.")

    def _known_to_the_tracker(self) -> Verdict:
        try:
            return self.checks.judge(self._rows() or [], self.document, self.supplier)
        except ServiceDown:
            has_own_check = self.tracker is None or (self.settings and self.settings.checks_duplicates)
            if not has_own_check:
                raise
            return Verdict(Match.NONE)

    def _hold_back(self, verdict: Verdict) -> None:
        assert verdict.row
        with self.job.commit() as db:
            case = self._unchanged(db)
            self.job.note(db, verdict.detail)
            if verdict.match == Match.DUPLICATE:
                filing.close_as_duplicate(db, case, verdict.row, verdict.detail)
            else:
                give_up(db, case, self.checks, duplicates.obstacle_of(verdict))

    def _is_withdrawn(self) -> bool:
        """Look in the mailbox at the last moment, unless a person has said that this invoice is to be booked."""
        if self.case.decided_by or self.job.adapters.config.dry_run:
            return False
        with self.job.breaker.calling(Service.MAILBOX):
            if not labelling.is_withdrawn(self.job.adapters, self.job.mail.id):
                return False
        with self.job.commit() as db:
            self.job.finish(db, "not posted, because the mail was taken out of the queue")
            give_up(db, cases.get(db, self.case.id), self.checks)
        return True

    def _unchanged(self, db: Connection) -> Case:
        case = cases.get(db, self.case.id)
        if (case.selected, case.invoice, case.supplier_id) != (self.case.selected, self.case.invoice, self.supplier.id):
            raise CaseChanged
        return case

    def _new_post(self, db: Connection, body: str) -> Post:
        self._unchanged(db)
        moment = now()
        return posts.add(db, Post(self.key, self.case.id, body, PostState.SENDING, 1, moment, moment))

    def _enter_in_register(self) -> None:
        with self.job.commit() as db:
            self._confirm(db, self._new_post(db, ""), f"BT-{self.case.id:06d}")

    def _begin(self) -> Post:
        assert self.tracker
        mail = self.job.mail
        origin = Origin(mail.subject, mail.sender, mail.sent_at or mail.received_at, mail.link, self.document.filename)
        body = self.tracker.body(replace(self.document.reading, invoice=self.case.invoice, doubts=()), origin)
        with self.job.commit() as db:
            self.job.note(db, "sending")
            return self._new_post(db, body)

    def _send(self, sent: Post) -> None:
        """`sent` is stored, and counts this request as unknown until the tracker says otherwise."""
        assert self.tracker and self.settings
        file = None
        if self.settings.attach_document:
            with self.job.adapters.store.read() as db:
                data = documents.original(db, self.document.sha256)
            file = Attachment(self.document.filename, self.document.media_type, data)
        answered = replace(sent, unknowns=sent.unknowns - 1)
        try:
            response = self.tracker.send(sent.key, sent.body, file)
        except ServiceDown as down:
            self.job.breaker.failed(Service.TRACKER, down)
            with self.job.commit() as db:
                if answered.unknowns:
                    posts.save(db, answered)
                else:
                    posts.forget(db, self.case.id)
            raise
        if response.reply == Reply.UNKNOWN:
            return self._outcome_unknown(sent, response)
        with self.job.commit() as db:
            outages.ended(db, Service.TRACKER)
            if response.reply == Reply.SAVED:
                return self._confirm(db, sent, response.reference)
            self.job.note(db, f"{response.reply.replace('_', ' ')}: {response.detail}")
            disputed = posts.save(db, replace(answered, state=PostState.DISPUTED))
            if response.reply == Reply.REFUSED:
                obstacle = Obstacle(Reason.TRACKER_REFUSED, response.detail)
                return give_up(db, cases.get(db, self.case.id), self.checks, obstacle)
        return self._find_out(disputed)

    def _outcome_unknown(self, sent: Post, response: Response) -> None:
        down = ServiceDown(Service.TRACKER, response.detail)
        self.job.breaker.failed(Service.TRACKER, down, hold_after=_UNKNOWNS_BEFORE_BACK_OFF)
        with self.job.commit() as db:
            self.job.note(db, f"outcome unknown: {response.detail}")
        self._find_out(sent, just_sent=True)

    def _find_out(self, sent: Post, *, just_sent: bool = False) -> None:
        """The tracker may have it. Only a look-up, the idempotency key or a person can settle that."""
        if self.settings is None or self.tracker is None:  # [tracker] was taken out of the config since
            return self._hand_over()
        rows = self._rows()
        found = next((row for row in rows or [] if is_full_match(row, self.case.invoice, self.supplier)), None)
        if sent.state == PostState.DISPUTED:
            return self._settle_dispute(sent, found, rows)
        if found:
            with self.job.commit() as db:
                outages.ended(db, Service.TRACKER)
                return self._confirm(db, sent, found.reference)
        # A tracker may keep no kind, and then our credit note comes back looking like an invoice.
        kindless = [
            replace(row, document_type=row.document_type or self.case.invoice.document_type) for row in rows or []
        ]
        if self.checks.judge(kindless, self.document, self.supplier).match != Match.NONE:
            return self._hand_over()  # that row may be ours, in a form that we cannot recognise
        proven = rows is not None and self._lookup_finds_our_last_post()
        if rows is not None:  # the earlier of the two, in case the clock went back
            sent = replace(sent, empty_at=min(sent.empty_at or now(), now()))
        with self.job.adapters.store.read() as db:
            # Before the first confirmed post nothing can prove the look-up, but the next invoice may.
            proof_may_come = proven is None and tasks.any_yet_to_post(db)
            step = after_unknown(
                sent,
                absence_counts=bool(proven),
                honours_key=self.settings.honours_idempotency_key,
                others_went_through=posts.others_went_through(db, sent),
                settle=self.settings.settle,
                now=now(),
            )
        if step == Next.ASK_A_PERSON and not proof_may_come:
            return self._hand_over()
        if step == Next.SEND_AGAIN and not just_sent:
            return self._send_again(sent)
        return self._wait(sent, self.settings.settle if rows is not None else timedelta())

    def _lookup_finds_our_last_post(self) -> bool | None:
        """None if there is none yet."""
        with self.job.adapters.store.read() as db:
            last = cases.last_in_tracker(db)
        if last is None:
            return None
        rows = self.job.breaker.ask_tracker(last.invoice.invoice_number or "") or []
        return any(row.reference == last.reference or is_full_match(row, last.invoice, None) for row in rows)

    def _wait(self, sent: Post, settle: timedelta) -> None:
        settled_at = (sent.empty_at or now()) + settle
        until = (
            settled_at if settled_at > now() else now() + back_off(sent.unknowns, self.job.adapters.config.poll.every)
        )
        with self.job.commit() as db:
            posts.save(db, sent)
            tasks.postpone(db, self.job.task, until, waiting_for=Service.TRACKER)

    def _send_again(self, sent: Post) -> None:
        if self.job.breaker.is_held(Service.TRACKER):
            raise ServiceDown(Service.TRACKER, "It is in back-off.")
        if self._is_withdrawn():
            return
        with self.job.commit() as db:
            self.job.note(db, "sending again")
            sent = posts.save(db, replace(sent, unknowns=sent.unknowns + 1, sent_at=now(), empty_at=None))
        self._send(sent)

    def _settle_dispute(self, sent: Post, found: KnownInvoice | None, rows: list[KnownInvoice] | None) -> None:
        """Some trackers say "already have it" on the number alone. With no look-up, their word stands."""
        with self.job.commit() as db:
            case = cases.get(db, self.case.id)
            if rows is not None and not found:
                detail = (
                    f"The tracker says that it has {self.number}, but holds no such invoice of {self.supplier.name}."
                )
                give_up(db, case, self.checks, Obstacle(Reason.TRACKER_REFUSED_NUMBER, detail, next(iter(rows), None)))
            elif sent.unknowns:
                self._confirm(db, sent, found.reference if found else None)
            else:
                posts.forget(db, case.id)
                row = found or KnownInvoice(None, self.number)
                record = f" as record {row.reference}" if row.reference else ""
                filing.close_as_duplicate(db, case, row, f"The tracker has {self.number} already{record}.")

    def _hand_over(self) -> None:
        with self.job.commit() as db:
            self.job.note(db, "left to a person, because the outcome cannot be established")
            give_up(db, cases.get(db, self.case.id), self.checks)

    def _confirm(self, db: Connection, sent: Post, reference: str | None) -> None:
        posts.save(db, replace(sent, state=PostState.CONFIRMED, reference=reference, confirmed_at=now()))
        self.job.note(db, f"saved as {reference}" if reference else "saved")
        filing.close(db, cases.get(db, self.case.id), filing.DAEMON, reference or self.number, How.POSTED)
