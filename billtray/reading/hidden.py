"""Takes the text that a person cannot see out of a PDF page: covered, white on white, or not painted at all."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

_Box = tuple[float, float, float, float]  # left, bottom, right and top, in the page's own space
_WHITE = 245  # of 255, in each colour
_RENDER_SIDE = 1200  # pixels
_LEAST_CHANGE = 12  # of 255; visible text changes some pixel by more
_LEAST_COVER = 4  # points; a thinner shape is a rule, and hides nothing
_MOST_SHAPES = 200  # the largest so many are compared with the text
_DEEPEST_FORM = 4
_OCR_LAYER = 0.8  # the share of a page's text from which unseen text is taken for a scanner's OCR


class _Item(NamedTuple):
    order: int  # in which it is painted
    box: _Box
    is_white: bool  # or transparent, or not painted
    handle: Any


def remove_hidden_text(page: pdfium.PdfPage) -> bool:
    """Finds suspect text by its colour and place, and removes it if the page looks the same without it.

    Returns True, and removes nothing, if the text is a scanner's OCR behind the picture of the page.
    """
    texts, shapes, has_picture = _survey(page)
    shapes = sorted(shapes, key=lambda shape: -_area(shape.box))[:_MOST_SHAPES]
    suspects = [text for text in texts if _may_be_hidden(text, shapes)]
    is_ocr_layer = has_picture and len(suspects) > _OCR_LAYER * len(texts)
    if suspects and not is_ocr_layer:
        _switch_off_unseen(page, suspects)
    return is_ocr_layer


def _may_be_hidden(text: _Item, shapes: list[_Item]) -> bool:
    left, bottom, right, top = text.box
    across, up = (left + right) / 2, (bottom + top) / 2
    backed = False
    for order, box, is_white, _ in shapes:
        if box[1] <= up <= box[3] and box[0] <= across <= box[2]:
            if order > text.order:
                return True
            backed = backed or not is_white
    return text.is_white and (not backed or _is_unpainted(text.handle))


def _survey(page: pdfium.PdfPage) -> tuple[list[_Item], list[_Item], bool]:
    """Returns the page's texts, its pictures and filled shapes, and whether it has a picture."""
    texts, shapes, has_picture = [], [], False
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    edges, colour = (
        tuple(map(ctypes.byref, (left, bottom, right, top))),
        tuple(map(ctypes.byref, (red, green, blue, alpha))),
    )
    for order, (handle, kind, matrix) in enumerate(_objects(page.raw, None, 0)):
        if kind == raw.FPDF_PAGEOBJ_PATH and not (raw.FPDFPath_GetDrawMode(handle, fill, stroke) and fill.value):
            continue
        raw.FPDFPageObj_GetBounds(handle, *edges)
        box = (left.value, bottom.value, right.value, top.value)
        box = matrix.on_rect(*box) if matrix else box
        if kind != raw.FPDF_PAGEOBJ_TEXT and min(box[2] - box[0], box[3] - box[1]) < _LEAST_COVER:
            continue
        coloured = kind in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_PATH) and raw.FPDFPageObj_GetFillColor(
            handle, *colour
        )
        is_white = bool(coloured) and (alpha.value == 0 or min(red.value, green.value, blue.value) >= _WHITE)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            texts.append(_Item(order, box, is_white or _is_unpainted(handle), handle))
        else:
            shapes.append(_Item(order, box, is_white, handle))
            has_picture = has_picture or kind == raw.FPDF_PAGEOBJ_IMAGE
    return texts, shapes, has_picture


def _objects(
    parent: Any, matrix: pdfium.PdfMatrix | None, depth: int
) -> Iterator[tuple[Any, int, pdfium.PdfMatrix | None]]:
    """Each object in the order of painting, with its kind and the matrix of the forms that it is in."""
    count, get = (
        (raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject)
        if depth
        else (raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject)
    )
    for index in range(count(parent)):
        handle = get(parent, index)
        kind = raw.FPDFPageObj_GetType(handle)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield handle, kind, matrix
        elif depth < _DEEPEST_FORM:
            raw.FPDFPageObj_GetMatrix(handle, own := raw.FS_MATRIX())
            inner = pdfium.PdfMatrix.from_raw(own)
            yield from _objects(handle, inner.multiply(matrix) if matrix else inner, depth + 1)


def _is_unpainted(text: Any) -> bool:
    return bool(raw.FPDFTextObj_GetTextRenderMode(text) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _area(box: _Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _switch_off_unseen(page: pdfium.PdfPage, suspects: list[_Item]) -> None:
    from PIL import ImageChops

    scale = _RENDER_SIDE / max(page.get_size())
    with_them = page.render(scale, grayscale=True)
    for text in suspects:
        raw.FPDFPageObj_SetIsActive(text.handle, False)
    change = ImageChops.difference(with_them.to_pil(), page.render(scale, grayscale=True).to_pil())
    change = change.point(lambda value: 255 * (value > _LEAST_CHANGE))
    to_pixels = with_them.get_posconv(page).to_bitmap
    for text in suspects:
        (left, right), (top, bottom) = map(sorted, zip(to_pixels(*text.box[:2]), to_pixels(*text.box[2:]), strict=True))
        inside = max(left, 0), max(top, 0), min(right + 1, change.width), min(bottom + 1, change.height)
        if inside[0] >= inside[2] or inside[1] >= inside[3] or change.crop(inside).getbbox():
            raw.FPDFPageObj_SetIsActive(text.handle, True)
