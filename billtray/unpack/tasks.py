"""What the worker process runs. Imports stand inside the functions, so that the parent never loads the libraries."""

from billtray.domain.mail import Unpacked


def unpack(raw: bytes) -> Unpacked:
    from billtray.unpack import mail

    return mail.unpack(raw)


def unpack_file(filename: str, data: bytes) -> Unpacked:
    from billtray.unpack import mail

    return mail.unpack_file(filename, data)
