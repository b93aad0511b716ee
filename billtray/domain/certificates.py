"""Why a server's certificate was refused, in words that tell what to do."""

import re

# What OpenSSL says under VERIFY_X509_STRICT, which Python turns on from 3.13.
_TOO_LAX = re.compile(r"key identifier|key ?usage|basic constraints|marked critical|invalid CA certificate", re.I)


def explain_refusal(said: str) -> str:
    """OpenSSL's words, with the cause if the certificate would have passed on an older Python. No full stop."""
    if not _TOO_LAX.search(said):
        return said
    return (
        f"{said}. Python 3.13 and newer refuse private authorities that 3.11 took: issue the certificates again with "
        "key identifiers, and the authority's with keyUsage and critical basicConstraints"
    )
