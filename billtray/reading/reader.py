"""The door to all reading. Files are untrusted, so the work itself happens in a worker process."""

from collections.abc import Sequence
from dataclasses import replace

from billtray.config.reading import ReadingSettings
from billtray.domain.content import Content, Method
from billtray.domain.invoice import Invoice
from billtray.domain.reading import Answer, Context, Learned, Question, Reading
from billtray.reading import tasks, tesseract
from billtray.workers import Worker


class Reader:
    """One for each thread. Any method may raise Unreadable, or Crashed."""

    def __init__(self, settings: ReadingSettings, worker: Worker | None = None) -> None:
        self._settings = settings
        self._worker = worker or Worker(settings.timeout, settings.memory_mb)

    def read(self, data: bytes, context: Context, beside: Sequence[bytes] = ()) -> tuple[Content, Reading]:
        """Read a PDF, XML or image without OCR. `beside` are the XML files of the same mail."""
        return self._worker.run(tasks.read, data, context, self._settings, tuple(beside))

    def ocr(self, data: bytes, context: Context, beside: Sequence[bytes] = ()) -> tuple[Content, Reading]:
        """Read with OCR on the pages that have no usable text. Without Tesseract this is `read`."""
        languages = tesseract.languages()
        if not languages:
            return self.read(data, context, beside)
        content, scans = self._worker.run(tasks.open_file, data, self._settings)
        pages = list(content.pages)
        for index in scans:  # a call for each, so that each page has the whole time-out
            page = self._worker.run(tasks.ocr_page, data, index, languages, self._settings)
            if page.words:
                pages[index] = page
        if scans:
            content = replace(content, pages=tuple(pages), source=Method.OCR)
        return self._worker.run(tasks.read_content, content, context, self._settings, tuple(beside))

    def reread(self, content: Content, context: Context, answer: Answer | None = None) -> Reading:
        """Read again with what is known now, or with the model's answer."""
        return self._worker.run(tasks.reread, content, context, self._settings, answer)

    def question(
        self, data: bytes, content: Content, reading: Reading, *, everything: bool, images: bool
    ) -> Question | None:
        """What to ask the model, if it can help. `images` says that the model can see."""
        if content.einvoice is not None:
            return None  # the XML is the invoice itself, and no model knows better
        return self._worker.run(tasks.question, data if images else None, content, reading, self._settings, everything)

    def learn(self, content: Content, confirmed: Invoice) -> Learned:
        return self._worker.run(tasks.learn, content, confirmed, self._settings)

    def picture(self, data: bytes, page: int, turned: int = 0, width: int = 1400) -> bytes:
        """One page, counted from 1, as a PNG on which the evidence boxes fit. Refused if there is no such page."""
        return self._worker.run(tasks.picture, data, page, turned, width, self._settings)

    def cut(self, data: bytes, first: int, last: int) -> bytes:
        """Those pages, counted from 1, as a PDF of their own. Refused if there are no such pages."""
        return self._worker.run(tasks.cut, data, first, last, self._settings)

    def close(self) -> None:
        self._worker.close()
