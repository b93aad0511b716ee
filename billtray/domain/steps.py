"""The steps of a mail, and the lanes in which they run."""

from enum import StrEnum

MANY_PAGES = 10  # a document with more is read in the long lane


class Lane(StrEnum):
    """A kind of work with a thread of its own, so that cheap work never waits behind slow work."""

    TEXT = "text"
    OCR = "ocr"
    LONG = "long"  # the text and OCR steps of a document that has many pages, or that has failed once
    MODEL = "model"
    POSTING = "posting"


class Step(StrEnum):
    UNPACK = "unpack"  # find the files in the mail
    KNOWN = "known"  # have these bytes come before?
    READ = "read"  # e-invoice XML or text layer, by rule
    OCR = "ocr"  # the same rules, on a scan
    LOOKUP = "lookup"  # is the number in the subject in the books already?
    MODEL = "model"  # ask about what is still in doubt
    CHECKS = "checks"  # find or open its case, and check supplier, duplicates and orders
    POST = "post"
    BODY = "body"  # no file was an invoice, so the mail's own text is queued
    FOLLOW_UP = "follow_up"  # a booked case's further requests, such as attaching its file
    REREAD = "reread"  # an open case, after something was learned or forgotten about its supplier
    RECHECK = "recheck"  # an open case, after the orders or a related case changed

    @property
    def lane(self) -> Lane:
        # Checks share the posting lane, so that an invoice is posted before its correction is looked at.
        if self in (Step.CHECKS, Step.POST, Step.FOLLOW_UP):
            return Lane.POSTING
        return {Step.OCR: Lane.OCR, Step.MODEL: Lane.MODEL}.get(self, Lane.TEXT)


_CASE_STEPS = (Step.FOLLOW_UP, Step.REREAD, Step.RECHECK)
MAIL_STEPS = tuple(step for step in Step if step not in (*_CASE_STEPS, Step.BODY))  # each can be replayed
