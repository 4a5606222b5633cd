import base64
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

import certify
from certify import files
from certify.verdict.certificate import envelope, keys

PAIR = "everything.xml", "out/b.xml"


@pytest.fixture
def report():
    result = certify.rewrite(*PAIR)
    certify.sign(result, "cert.json")
    return result


def statement():
    return json.loads(base64.b64decode(json.loads(Path("cert.json").read_text())["payload"]))


def test_a_certificate_binds_every_file_and_survives_a_move(report, cli, tmp_path):
    files.validate(statement(), "payload", "statement-v1")
    names = [subject["name"] for subject in statement()["subject"]]
    assert names == ["a:everything.xml", "a:wedge.obj", "b:b.xml", "b:../wedge.obj"]
    Path("moved").mkdir()
    for name in ("everything.xml", "wedge.obj", "out", "cert.json"):
        shutil.move(name, "moved")
    assert (
        "VALID"
        in cli("verify", "moved/cert.json", *(f"moved/{name}" for name in PAIR), "--recheck").stdout
    )
    assert (
        certify.verify("moved/cert.json", *(tmp_path / "moved" / name for name in PAIR)).map.joints
        == report.map.joints
    )


def test_an_independent_library_accepts_the_signature(report):
    document = json.loads(Path("cert.json").read_text())
    public = load_pem_public_key(Path(f"{keys.own_key_path()}.pub").read_bytes())
    key = SSlibKey.from_crypto(public, keyid=document["signatures"][0]["keyid"])
    assert Envelope.from_dict(document).verify([key], 1)


def test_url_safe_base64_and_unknown_fields_are_accepted(report):
    document = json.loads(Path("cert.json").read_text()) | {"comment": "added later"}
    document["payload"] = document["payload"].replace("+", "-").replace("/", "_").rstrip("=")
    document["signatures"][0]["keyid"] = "only a hint"
    Path("cert.json").write_text(json.dumps(document))
    assert certify.verify("cert.json", *PAIR)


def test_an_edited_payload_is_rejected(report, cli):
    document, body = json.loads(Path("cert.json").read_text()), statement()
    body["predicate"]["joints"][0]["sign"] *= -1
    Path("cert.json").write_text(
        json.dumps(document | {"payload": base64.b64encode(json.dumps(body).encode()).decode()})
    )
    assert "edited" in cli("verify", "cert.json", *PAIR, code=1).stdout


def test_only_trusted_keys_count(report, cli):
    cli("keygen", "theirs")
    certify.sign(report, "cert.json", "theirs")
    document = json.loads(Path("cert.json").read_text())
    document["signatures"][0]["publicKey"] = Path("theirs.pub").read_text()
    Path("cert.json").write_text(json.dumps(document))
    cli("verify", "cert.json", *PAIR, code=1)
    cli("verify", "cert.json", *PAIR, "--trust", "theirs.pub")


def test_other_or_changed_files_are_rejected(report, edited):
    assert "not the file" in certify.verify("cert.json", "everything.xml", "arm.xml").reason
    assert "other order" in certify.verify("cert.json", *PAIR[::-1]).reason
    edited("wedge.obj", "v 0.1", "v 0.2", to="wedge.obj")
    assert "wedge.obj has changed" in certify.verify("cert.json", *PAIR).reason
    with pytest.raises(certify.CertifyError, match="rejected"):
        _ = certify.verify("cert.json", *PAIR).map


def test_an_include_is_bound(edited):
    Path("scene.xml").write_text('<mujoco><include file="arm.xml"/></mujoco>')
    certify.sign(certify.check("scene.xml", "arm_twin.xml"), "cert.json")
    edited("arm.xml", 'kp="60"', 'kp="61"', to="arm.xml")
    assert "arm.xml has changed" in certify.verify("cert.json", "scene.xml", "arm_twin.xml").reason


@pytest.mark.parametrize(
    "spoil",
    [
        lambda p: p["witness"]["links"][3].update(offset=1.0),
        lambda p: p["witness"]["parts"].pop(),
        lambda p: p["witness"]["links"].pop(),
        lambda p: p["map"]["controls"][0].update(sign=-p["map"]["controls"][0]["sign"]),
        lambda p: p["joints"][0].update(offset=1.0),
        lambda p: p.update(grade="exact"),
        lambda p: p["simulators"]["mujoco"].update(claim="bit-identical"),
        lambda p: p["checks"]["mujoco"].update(states=1000),
        lambda p: p["checks"]["sympy"].update(identities=1000),
        lambda p: p["notCompared"].append("nothing"),
        lambda p: p["residuals"].update(inertia=1e-5),
    ],
)
def test_recheck_rejects_a_wrong_map_that_is_properly_signed(report, spoil):
    predicate = json.loads(json.dumps(report.to_json()))
    spoil(predicate)
    files.write_json("cert.json", envelope.sealed(predicate, None))
    assert certify.verify("cert.json", *PAIR)
    assert not certify.verify("cert.json", *PAIR, recheck=True)


def test_keys_are_private_and_never_overwritten(report, cli):
    assert keys.own_key_path().stat().st_mode & 0o777 == 0o600
    cli("keygen", "key")
    before = Path("key").read_bytes()
    assert "never overwritten" in cli("keygen", "key", code=2).stderr
    cli("check", "arm.xml", "arm.xml", "--key", "key", "-o", "key", code=2)
    assert Path("key").read_bytes() == before


def test_only_equivalent_is_signed():
    with pytest.raises(certify.CertifyError, match="different"):
        certify.sign(certify.check("arm.xml", "arm_changed.xml"), "cert.json")


@pytest.mark.parametrize("arguments", [["--help"], ["verify", "cert.json", *PAIR]])
def test_help_and_verify_load_no_physics(report, arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "certify", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"mujoco", "pinocchio", "sympy", "numpy"}


def test_files_stored_by_the_first_release_still_open():
    folder = Path(__file__).parent / "data/stored"
    result = certify.verify(
        folder / "cert.json",
        folder / "a.xml",
        folder / "b.xml",
        trust=[folder / "signer.pub"],
        recheck=True,
    )
    assert result.map.joints == certify.GaugeMap.load(folder / "map.json").joints
