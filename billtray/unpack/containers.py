"""Opens zip files, Outlook's winmail.dat and S/MIME. Whatever is lost inside one comes out as Skipped."""

import io
import re
import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from asn1crypto import cms, core

from billtray.domain.mail import Skipped
from billtray.domain.reasons import Reason
from billtray.unpack.limits import Budget
from billtray.unpack.parts import HEAD_BYTES, Part, as_text

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError, struct.error)
# The others cannot be unpacked in steps of a bounded size.
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_OFFICE_INDEX = re.compile(r"\[Content_Types\]\.xml|content\.xml|word/document\.xml|Index/Document\.iwa|OFD\.xml")
_OFFICE_TEXT = re.compile(r"content\.xml|word/document\.xml|xl/sharedStrings\.xml|xl/worksheets/sheet1\.xml")
_OFFICE_ENCLOSURE = re.compile(r"\w+/embeddings/")


@dataclass(frozen=True, slots=True)
class OfficeText:
    """An office document that is a zip inside, with the start of its markup. Empty if that does not tell all."""

    part: Part
    markup: bytes


def open_zip(part: Part, budget: Budget) -> Iterator[Part | Skipped | OfficeText]:
    data = bytes(part.data)
    budget.entries.spend(data.count(b"PK\x01\x02"))  # ZipFile reads the whole index before it can be asked
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        if any(_OFFICE_INDEX.fullmatch(member.filename) for member in members):
            yield OfficeText(part, _office_markup(archive))
            return
    except _ZIP_FAULTS:
        yield part.skipped(Reason.BROKEN_FILE, "The zip file or office document is damaged or cut short.")
        return
    # ZipFile finds the last index, which in a zip that was cut short may be that of a zip inside it.
    if data.startswith(b"PK\x03\x04") and all(member.header_offset > 0 for member in archive.infolist()):
        yield part.skipped(Reason.BROKEN_FILE, "The zip file is cut short.")
    elif not members:
        yield part.skipped(Reason.PASSED_OVER, "An empty zip file.")
    budget.unpacked.spend(sum(member.file_size for member in members))
    for member in members:
        yield _zip_member(archive, member, part.name)


def _zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, archive_name: str) -> Part | Skipped:
    unread = Part(member.filename, b"")
    if member.flag_bits & 1:
        return unread.skipped(Reason.LOCKED_FILE, f"{archive_name} needs a password.")
    if member.compress_type not in _ZIP_METHODS:
        return unread.skipped(Reason.UNSUPPORTED_FILE, f"{archive_name} is packed with a method other than Deflate.")
    content = io.BytesIO()
    try:
        with archive.open(member) as packed:
            shutil.copyfileobj(packed, content)  # in steps, which end at the size that the index declared
    except _ZIP_FAULTS:
        return unread.skipped(Reason.BROKEN_FILE, f"It is damaged inside {archive_name}.")
    return Part(member.filename, content.getvalue())


def _office_markup(archive: zipfile.ZipFile) -> bytes:
    if any(_OFFICE_ENCLOSURE.match(name) for name in archive.namelist()):
        return b""
    markup = b""
    for member in {m.filename: m for m in archive.infolist() if _OFFICE_TEXT.fullmatch(m.filename)}.values():
        if member.compress_type in _ZIP_METHODS and not member.flag_bits & 1:
            with archive.open(member) as packed:
                markup += packed.read(HEAD_BYTES)
    return markup


# From [MS-OXTNEF]. tnefparse drops the attachments of a file that is cut short, and can loop on a damaged one.
_TNEF_FRAME = struct.Struct("<BHHI")  # level, attribute, type, length; then the value and a checksum
_NEW_ATTACHMENT, _TITLE, _DATA, _PROPERTIES = 0x9002, 0x8010, 0x800F, 0x9005
_LONG_NAME, _WIDE_LONG_NAME, _BINARY, _OBJECT = 0x3707001E, 0x3707001F, 0x37010102, 0x3701000D
_INTERFACE_ID_BYTES = 16


def open_tnef(part: Part, budget: Budget) -> Iterator[Part | Skipped]:
    data = bytes(part.data)
    attachments: list[dict[int, bytes]] = []
    offset = 6
    while offset + _TNEF_FRAME.size <= len(data):
        budget.entries.spend()
        level, attribute, _, length = _TNEF_FRAME.unpack_from(data, offset)
        start = offset + _TNEF_FRAME.size
        if level not in (1, 2) or start + length + 2 > len(data):
            break
        if attribute == _NEW_ATTACHMENT or (level == 2 and (not attachments or attribute in attachments[-1])):
            attachments.append({})
        if level == 2:
            attachments[-1][attribute] = data[start : start + length]
        offset = start + length + 2
    if offset == 6 or data[offset:].strip(b"\r\n\0"):
        yield part.skipped(Reason.BROKEN_FILE, "Outlook's container is damaged or cut short.")
    for attachment in attachments:
        properties = attachment.get(_PROPERTIES, b"")
        name = _property(properties, _WIDE_LONG_NAME).decode("utf-16-le", "replace") or as_text(
            _property(properties, _LONG_NAME) or attachment.get(_TITLE, b"")
        )
        # An attached mail is an object; _DATA then holds only a note that says so.
        content = (
            _property(properties, _OBJECT)[_INTERFACE_ID_BYTES:]
            or attachment.get(_DATA)
            or _property(properties, _BINARY)
        )
        budget.unpacked.spend(len(content))
        found = Part(name.rstrip("\0"), content)
        lost = _DATA not in attachment and not content
        yield found.skipped(Reason.BROKEN_FILE, f"Its content is missing from {part.name}.") if lost else found


def _property(properties: bytes, tag: int) -> bytes:
    """A property with one value stands as its tag, the count 1, its length and its bytes."""
    _, _, rest = properties.partition(struct.pack("<II", tag, 1))
    return rest[4 : 4 + int.from_bytes(rest[:4], "little")]


def open_cms(part: Part, budget: Budget) -> Iterator[Part | Skipped]:
    """The signature is not verified: a signed invoice passes the same checks as any other."""
    try:
        envelope = cms.ContentInfo.load(bytes(part.data))
        form = envelope["content_type"].native
        signed = _octets(envelope["content"]["encap_content_info"]["content"]) if form == "signed_data" else b""
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):  # asn1crypto has no error of its own
        yield part.skipped(Reason.BROKEN_FILE, "The S/MIME content is damaged or cut short.")
        return
    if signed:
        budget.unpacked.spend(len(signed))
        yield Part(re.sub(r"(?i)\.p7m$", "", part.name), signed)
    elif form == "signed_data":
        yield part.skipped(Reason.PASSED_OVER, "A digital signature.")
    elif "enveloped" in form or "encrypted" in form:
        yield part.skipped(Reason.ENCRYPTED_MAIL, "It is encrypted with S/MIME.")
    else:
        yield part.skipped(Reason.UNSUPPORTED_FILE, "S/MIME content that is neither signed nor encrypted.")


def _octets(content: core.Asn1Value) -> bytes:
    """Mailers that stream send the content in small chunks, which asn1crypto would join in quadratic time."""
    encoded: bytes = content.contents
    if not content.method:  # in one piece, or absent
        return encoded
    chunks = []
    offset = 0
    while offset < len(encoded):
        length = encoded[offset + 1]
        start = offset + 2
        if length & 0x80:  # the long form gives the number of bytes that hold the length
            start += length & 0x7F
            length = int.from_bytes(encoded[offset + 2 : start])
        offset = start + length
        chunks.append(encoded[start:offset])
    return b"".join(chunks)
