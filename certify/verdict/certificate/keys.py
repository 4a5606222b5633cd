"""Ed25519 keys in PEM files."""

from __future__ import annotations

import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from certify import files
from certify.errors import FileError
from certify.files import PathLike

_PEM = serialization.Encoding.PEM


def own_key_path() -> Path:
    from platformdirs import user_config_path

    return user_config_path("certify") / "key.pem"


def keygen(path: PathLike) -> Path:
    """Write a new key, readable by its owner alone, and return the path of its public half."""
    public = Path(f"{path}.pub")
    for existing in (path, public):
        if os.path.lexists(existing):
            raise FileError(
                existing, "exists already, and a key is never overwritten. Choose another name."
            )
    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    files.write_atomically(path, private, private=True, replace=False)
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    files.write_atomically(public, key.public_key().public_bytes(_PEM, form), replace=False)
    return public


def private_key(path: PathLike | None = None) -> Ed25519PrivateKey:
    """The key at a path, or the user's own, which is made on first use."""
    if path is None:
        path = own_key_path()
        try:
            keygen(path)
        except FileError:
            if not path.exists():
                raise
    data = files.read_bytes(path)
    try:
        key = serialization.load_pem_private_key(data, None)
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise FileError(
            path, "not a private key in PEM without a password. `certify keygen` makes one."
        ) from error
    if not isinstance(key, Ed25519PrivateKey):
        raise FileError(path, "not an Ed25519 key. `certify keygen` makes one.")
    return key


def public_key(path: PathLike) -> Ed25519PublicKey:
    data = files.read_bytes(path)
    try:
        key = serialization.load_pem_public_key(data)
    except (ValueError, UnsupportedAlgorithm) as error:
        raise FileError(path, "not a public key in PEM. Give the signer's .pub file.") from error
    if not isinstance(key, Ed25519PublicKey):
        raise FileError(path, "not an Ed25519 key.")
    return key


def key_id(key: Ed25519PublicKey) -> str:
    return files.sha256(key.public_bytes_raw())
