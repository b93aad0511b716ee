"""Many invoice templates print today's date. This keeps the one that the file was saved with, which its sender saw."""

import io
import re
import shutil
import struct
import zipfile

from billtray.unpack.office import Office

_NOW = rb"\b(?:TODAY|NOW)\(\)"
_REWRITES = {
    Office.XLSX: [(rb"<f\b[^<>]*+>(?=[^<]*?%b)[^<]*+</f>(?=<v>[^<])" % _NOW, b"")],
    Office.ODS: [(rb' table:formula="(?=[^"]*?%b)[^"]*+"' % _NOW, b"")],
    Office.ODT: [(rb"<text:date\b[^<>]*+>([^<]*+)</text:date>", rb"\1")],
    # A field of an unknown name shows its saved text.
    Office.DOCX: [(rb'(<w:instrText\b[^<>]*+>\s*|w:instr="\s*)(?:DATE|TIME)\b', rb"\1SAVED")],
}
# In XLS: a cell's saved value, its flags, and a formula of seven bytes that is only TODAY() or NOW().
_XLS_NOW = re.compile(rb"(.{8})(.{6}\x07\0\x19\x01..)[\x21\x41][\xdd\x4a]\0", re.DOTALL)
_XLS_INTEGER = struct.Struct("<BH")


def with_saved_dates(data: bytes, kind: Office) -> bytes:
    if kind is Office.XLS:
        return _XLS_NOW.sub(_saved_day, data)
    archive, rewritten = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(rewritten, "w") as copy:
        for member in archive.infolist():
            with archive.open(member) as packed:
                shutil.copyfileobj(packed, unpacked := io.BytesIO())  # in steps, which end at the declared size
            content = unpacked.getvalue()
            for pattern, replacement in _REWRITES[kind] if member.filename.endswith(".xml") else ():
                content = re.sub(pattern, replacement, content)
            copy.writestr(member.filename, content)
    return rewritten.getvalue()


def _saved_day(found: re.Match[bytes]) -> bytes:
    """The call becomes the day's number, which takes the same three bytes."""
    (day,) = struct.unpack("<d", found[1])
    return found[1] + found[2] + _XLS_INTEGER.pack(0x1E, int(day)) if 0 < day < 0xFFFF else found[0]
