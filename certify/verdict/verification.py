"""`certify.verify`: is this certificate about these files, and from someone we trust?"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from certify import files
from certify.errors import CertifyError, FileError
from certify.files import Json, PathLike
from certify.formats.format import engine_and_file
from certify.verdict.certificate import envelope

if TYPE_CHECKING:
    from certify.core.gauge.map import GaugeMap


@dataclass(frozen=True)
class Verification:
    """The outcome of `verify`. It is true only if the certificate is valid.

    Attributes:
        reason: Why the certificate was rejected; None if it is valid.
        report: What a valid certificate says, as in `schemas/report-v1.json`.
        signer: The SHA-256 of the public key that signed it.
        not_repeated: After a recheck, the claims that still rest on the signer's word, and why.
    """

    reason: str | None
    report: Json = field(default_factory=dict, repr=False)
    signer: str = ""
    not_repeated: tuple[str, ...] = ()

    @property
    def valid(self) -> bool:
        """Whether the certificate holds. If not, `reason` says why."""
        return self.reason is None

    def __bool__(self) -> bool:
        return self.valid

    @property
    def map(self) -> GaugeMap:
        """The certified map from A to B."""
        from certify.core.gauge.map import GaugeMap

        if not self.valid:
            raise CertifyError(f"The certificate was rejected: {self.reason}.")
        return GaugeMap.from_json(self.report["map"])


def verify(
    certificate: PathLike,
    a: PathLike,
    b: PathLike,
    *,
    trust: Iterable[PathLike] = (),
    recheck: bool = False,
    packages: Mapping[str, PathLike] | None = None,
) -> Verification:
    """Check a certificate's signature, and that every file it covers is unchanged.

    Args:
        trust: Public keys to accept besides the user's own.
        recheck: Also repeat every obligation and check from the files and the certified map.
        packages: For `recheck`, as in `check`.

    Raises:
        CertifyError: The certificate, a key or a description cannot be read.
    """
    (engine_a, file_a), (engine_b, file_b) = engine_and_file(a), engine_and_file(b)
    mains = [files.sha256(files.read_bytes(x, files.limit_for(x))) for x in (file_a, file_b)]
    found = envelope.opened(certificate, trust)
    if found is None:
        return Verification(
            "no trusted key signed this content: it was edited, or its signer's public key "
            "must be given with --trust"
        )
    statement, signer = found
    report = statement["predicate"]
    reason = _mismatch(report, (file_a, file_b), mains)
    for side, engine, file in (("a", engine_a, file_a), ("b", engine_b, file_b)):
        if (certified := engine_and_file(report[side]["path"])[0]) != engine:
            reason = f"it is about {f'{certified}:' if certified else ''}{file}"
    if _digests(statement["subject"]) != _digests(envelope.subjects(report)):
        reason = "its subjects are not the files of its report"
    if report["verdict"] != "equivalent":
        reason = f"its verdict is `{report['verdict']}`"
    not_repeated: tuple[str, ...] = ()
    if reason is None and recheck:
        from certify.verdict.recheck import recheck as repeated

        reason, not_repeated = repeated(report, a, b, packages or {})
    return Verification(reason, {} if reason else report, signer, not_repeated)


def _digests(subjects: list[Json]) -> set[str]:
    """As in in-toto, a subject is its digest, whatever its name and its place in the list."""
    return {subject["digest"]["sha256"] for subject in subjects}


def _mismatch(report: Json, paths: tuple[Path, Path], mains: list[str]) -> str | None:
    """The main files may have any name. The others are sought from their folders."""
    certified = [list(report[side]["files"].items()) for side in "ab"]
    if mains[0] != mains[1] and mains == [side[0][1] for side in certified[::-1]]:
        return "the two files are given in the other order"
    for path, digest, (main, *others) in zip(paths, mains, certified, strict=True):
        if digest != main[1]:
            return f"{path} is not the file that was certified"
        for name, expected in others:
            try:
                if (
                    files.sha256(files.read_bytes(path.parent / name, files.MAX_ASSET_BYTES))
                    != expected
                ):
                    return f"{path.parent / name} has changed since it was certified"
            except FileError as error:
                return f"a certified file is gone: {error}".rstrip(".")
    for path, side in zip(paths, "ab", strict=True):
        for name in report[side].get("absent", ()):
            if os.path.isfile(path.parent / name):
                return f"{path.parent / name} is new since the certificate, and would be read now"
    return None
