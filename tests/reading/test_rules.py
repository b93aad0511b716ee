import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from billtray.domain.content import Content, Page, Word
from billtray.domain.invoice import REQUIRED_FIELDS, Field
from billtray.reading.question import question_for
from tests.reading.layout.reading import PLAIN, content, read, required, taught
from tests.support.layouts import LANGUAGES, ODDITIES, make_invoice, make_style


@pytest.mark.parametrize("language", LANGUAGES)
def test_generated_layouts_are_read_in_full(language):
    for seed in range(12):
        orders = [(), ("4500123",), ("PO-77", "PO-78")][seed % 3]
        sample = make_invoice(make_style(seed, language), seed + 1, po_numbers=orders, credit=seed % 5 == 0)
        reading = read(sample.pdf)
        assert (seed, reading.doubts, reading.invoice) == (seed, (), sample.invoice)


@pytest.mark.parametrize("oddity", ODDITIES)
def test_layouts_beyond_the_rules_are_not_sure(oddity):
    assert not any(read(make_invoice(make_style(seed, odd=oddity), 7).pdf).sure for seed in range(10))


def test_the_order_in_which_words_were_drawn_does_not_matter():
    sample = make_invoice(make_style(3), 7)
    (page,) = content(sample.pdf).pages
    shuffled = replace(page, words=tuple(random.Random(1).sample(page.words, len(page.words))))
    assert read(Content((shuffled,))).invoice == sample.invoice


def test_each_value_says_where_it_stands_and_why():
    best = read(PLAIN).candidates[Field.INVOICE_NUMBER][0]
    left, top, right, bottom = best.evidence.box
    assert (best.evidence.page, best.evidence.text, best.why) == (1, "A-1001", ('it stands after "Invoice number"',))
    assert 0.2 < left < right < 0.3
    assert top < 75 / 842 < bottom


def test_the_thresholds_are_the_operators():
    assert read(PLAIN).sure
    assert not read(PLAIN, min_confidence=0.99).sure
    rivalled = PLAIN + "Date of issue: 2026-03-09"
    assert read(rivalled, min_confidence=0.5).sure
    assert not read(rivalled, min_confidence=0.5, min_lead=0.97).sure


PIECES = (
    "Invoice|No.|#|Date|Total|VAT|Net|Due|Bill to|From|:|-|(|)|/|%|€|$|EUR|Acme|Ltd|GmbH|"
    ",|.|0|17|0.00|120.00|-1.000,5|"
    "03/04/2026|2026-03-04|March|IBAN|DE89370400440532013000|Qty|Description|"
    "Credit note|PO|www.a.example|Paid|İ|ß|٣|²|½|\xa0|№"
)


@given(
    st.lists(
        st.tuples(st.sampled_from(PIECES.split("|")) | st.text(max_size=4), st.integers(0, 9), st.integers(0, 6)),
        max_size=50,
    )
)
@settings(max_examples=200)
def test_whatever_the_words_each_uncertain_field_has_a_doubt(pieces):
    words = tuple(Word(text, 30 * x, 12 * y, 30 * x + 26, 12 * y + 11) for text, x, y in pieces)
    document = Content((Page(595, 842, words),))
    reading = read(document)
    doubted = {doubt.field for doubt in reading.doubts}
    assert set(reading.invoice.missing()) <= doubted
    assert set(required(reading.invoice)) == set(REQUIRED_FIELDS)
    question = question_for(document, reading, everything=True)
    assert question is None or len(question.excerpt) <= 2000
    assert all(lesson.describe() for lesson in taught(document, replace(reading.invoice, supplier="Acme")).lessons)
