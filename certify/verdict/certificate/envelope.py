"""Write a certificate, and open one whose signature is trusted."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable
from datetime import UTC, datetime

from certify import files
from certify.errors import CertifyError, FileError
from certify.files import Json, PathLike
from certify.formats.format import engine_and_file
from certify.report.model import Equivalent, Report
from certify.verdict.certificate import seal

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:certify:equivalence:v1"


def _signed_bytes(payload_type: str, body: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    type_ = payload_type.encode(errors="replace")
    return b"DSSEv1 %d %b %d %b" % (len(type_), type_, len(body), body)


def subjects(predicate: Json) -> list[Json]:
    return [
        {"name": f"{side}:{name}", "digest": {"sha256": digest}}
        for side in "ab"
        for name, digest in predicate[side]["files"].items()
    ]


def sign(report: Report, path: PathLike, key: PathLike | None = None) -> None:
    """Write the certificate of an `Equivalent` report.

    Args:
        key: A private key's file. By default the user's own key, which is made on first use.
    """
    if not isinstance(report, Equivalent):
        raise CertifyError(
            f"Only `equivalent` can be certified, and this verdict is `{report.verdict}`."
            if isinstance(report, Report)
            else "Only the report of a check can be certified. A map proves nothing."
        )
    from certify.verdict.certificate import keys

    predicate = seal.require_intact(report)
    inputs = [
        engine_and_file(side.path)[1].parent / name
        for side in (report.a, report.b)
        for name in side.files
    ]
    files.refuse_to_replace(path, [*inputs, key or keys.own_key_path()])
    files.write_json(path, sealed(predicate, key))


def sealed(predicate: Json, key: PathLike | None) -> Json:
    from certify.verdict.certificate import keys

    statement = {
        "_type": STATEMENT_TYPE,
        "subject": subjects(predicate),
        "predicateType": PREDICATE_TYPE,
        "predicate": predicate,
        "issuedAt": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    body, signer = json.dumps(statement, allow_nan=False).encode(), keys.private_key(key)
    signature = base64.b64encode(signer.sign(_signed_bytes(PAYLOAD_TYPE, body))).decode()
    return {
        "payloadType": PAYLOAD_TYPE,
        "payload": base64.b64encode(body).decode(),
        "signatures": [{"keyid": keys.key_id(signer.public_key()), "sig": signature}],
    }


def opened(path: PathLike, trust: Iterable[PathLike]) -> tuple[Json, str] | None:
    """The statement and its signer's key id; None unless the user's own key or a trusted one signed
    it.
    """
    from cryptography.exceptions import InvalidSignature

    from certify.verdict.certificate import keys

    trusted = [keys.public_key(file) for file in trust]
    if keys.own_key_path().exists():
        trusted.append(keys.private_key().public_key())
    envelope = files.read_json(path, "certificate-v1")
    body = _decoded(envelope["payload"], path)
    message = _signed_bytes(envelope["payloadType"], body)
    for signature in [_decoded(entry["sig"], path) for entry in envelope["signatures"]]:
        for key in trusted:
            try:
                key.verify(signature, message)
            except InvalidSignature:
                continue
            if envelope["payloadType"] != PAYLOAD_TYPE:
                raise FileError(path, "signed, but not an in-toto statement.")
            return files.parse_json(body, path, "statement-v1"), keys.key_id(key)
    return None


def _decoded(text: str, path: PathLike) -> bytes:
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except ValueError as error:
        raise FileError(
            path, "its payload or signature is not base64. Is the file damaged?"
        ) from error
