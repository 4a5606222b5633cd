"""A search that lies gets no certificate, and a reader that drops a quantity is caught."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from test_obligations import as_written

import certify
from certify.core.alignment import Alignment, View
from certify.core.gauge.witness import LinkMap, PartMap, Witness
from certify.core.kernel.judge import Proof
from certify.core.model.part import Ref
from certify.formats.urdf import elements, statements
from certify.verdict import deciding
from certify.verdict.certificate import seal

TENFOLD_EFFORT = "gripper.urdf", 'effort="10"', 'effort="100"'
WIDER_CONTROL = "arm.xml", "ctrlrange=", 'forcerange="-1 1" ctrlrange='


def claim(problem, witness):
    return Alignment.of(problem.comparison(witness))


def claims_it_holds(problem, witness):
    return claim(problem, witness)


def leaves_out_the_parts(problem, witness):
    return claim(problem, Witness(witness.links))


def leaves_out_the_links(problem, witness):
    return claim(problem, Witness({0: witness.links[0]}))


def returns_nothing(problem, witness):
    return claim(problem, Witness())


def returns_not_a_number(problem, witness):
    links = {n: LinkMap(n, np.full((4, 4), np.nan), 1, np.nan) for n in witness.links}
    return claim(problem, Witness(links, witness.parts))


def rescales(problem, witness):
    links = {n: entry._replace(sign=10) if n else entry for n, entry in witness.links.items()}
    return claim(problem, Witness(links, {ref: PartMap(ref.number, 10) for ref in witness.parts}))


def pairs_everything_with_one_part(problem, witness):
    return claim(problem, Witness(witness.links, dict.fromkeys(witness.parts, PartMap(0))))


def invents_a_part(problem, witness):
    return claim(
        problem, Witness(witness.links, witness.parts | {Ref("actuator", 99): PartMap(99)})
    )


def passes_a_off_as_b(problem, witness):
    pair = replace(problem.comparison(witness), b=problem.a)
    return Alignment(View.of(problem.a), replace(View.of(problem.b), compared=problem.a), pair)


LIES = [
    claims_it_holds,
    leaves_out_the_parts,
    leaves_out_the_links,
    returns_nothing,
    returns_not_a_number,
    rescales,
    pairs_everything_with_one_part,
    invents_a_part,
    passes_a_off_as_b,
]


@pytest.mark.parametrize("edit", [TENFOLD_EFFORT, WIDER_CONTROL], ids=["urdf", "mjcf"])
@pytest.mark.parametrize("lie", LIES, ids=lambda lie: lie.__name__)
def test_a_lying_search_gets_no_certificate(edited, monkeypatch, lie, edit):
    a, b = edit[0], edited(*edit)
    witness = as_written(a, b).witness
    monkeypatch.setattr(deciding, "match", lambda problem, _: lie(problem, witness))
    report = certify.check(a, b)
    assert not report
    with pytest.raises(certify.CertifyError):
        certify.sign(report, "cert.json")


def test_only_what_the_kernel_proved_is_signed():
    report = certify.check("arm.xml", "arm_twin.xml")
    narrow = certify.check("arm.xml", "arm_changed.xml", only=["inertia"])
    for forged in (
        replace(report, proof=None),
        replace(report, b=narrow.b),
        replace(report, joints=report.joints[::-1]),
        replace(narrow, layers=report.layers),
    ):
        with pytest.raises(certify.CertifyError, match="pro"):
            certify.sign(forged, "cert.json")
    with pytest.raises(TypeError):
        Proof(object(), report.proof.digests, "{}")


def test_no_claim_can_be_altered_between_judging_and_signing():
    report = certify.check("gripper.urdf", "gripper.xml")
    assert report.grade == "bounded" and report.assumptions and report.not_compared
    rollouts = {"simulators": {"mujoco": {"claim": "bit-identical"}}}
    for name, altered in (
        ("grade", replace(report, grade="exact")),
        ("assumptions", replace(report, assumptions=())),
        ("notCompared", replace(report, not_compared=report.not_compared[1:])),
        ("notes", replace(report, notes=(*report.notes, "reviewed"))),
        ("symmetries", replace(report, symmetries=report.symmetries + 1)),
        ("base", replace(report, base="floating")),
        ("a", replace(report, a=replace(report.a, path=f"mujoco:{report.a.path}"))),
        ("simulators", replace(report, evidence=report.evidence | rollouts)),
        ("added", replace(report, evidence=report.evidence | {"added": 1})),
    ):
        with pytest.raises(certify.CertifyError, match=f"`{name}` was changed"):
            certify.sign(altered, "cert.json")
        with pytest.raises(certify.CertifyError, match=f"`{name}` was changed"):
            seal.amended(altered, notes=())
    assert not Path("cert.json").exists()
    certify.sign(report, "cert.json")
    report.evidence["checks"]["mujoco"]["states"] += 1
    with pytest.raises(certify.CertifyError, match="`checks` was changed"):
        certify.sign(report, "cert.json")


@pytest.mark.parametrize(
    ("tag", "attribute", "default", "old", "new"),
    [
        ("origin", "xyz", "0 0 0", '<origin xyz="0.02 0.01 0" rpy', '<origin xyz="0 0 0" rpy'),
        ("origin", "rpy", "0 0 0", 'rpy="0.4 0.2 0"', 'rpy="0 0 0"'),
        ("inertia", "ixy", "0", 'ixy="0.001"', 'ixy="0"'),
        ("mass", "value", "1", 'value="0.5"', 'value="0.6"'),
        ("axis", "xyz", "1 0 0", '<axis xyz="0 0 1"/>', '<axis xyz="0 1 0"/>'),
        ("limit", "lower", "0", 'lower="-1"', 'lower="-0.5"'),
        ("limit", "effort", "1", 'effort="10"', 'effort="100"'),
        ("limit", "velocity", "1", 'velocity="3"', 'velocity="4"'),
        ("dynamics", "damping", "0", 'damping="0.1"', 'damping="0.2"'),
        ("sphere", "radius", "1", 'radius="0.01"', 'radius="0.02"'),
    ],
)
def test_pinocchio_catches_a_reader_that_drops_a_quantity(
    edited, monkeypatch, tag, attribute, default, old, new
):
    def numbers(robot, element, name, *rest, original=elements.Robot.numbers, **more):
        read = original(robot, element, name, *rest, **more)  # So that it is not left over.
        if element is not None and (element.tag, name) == (tag, attribute):
            return [float(word) for word in default.split()]
        return read

    monkeypatch.setattr(elements.Robot, "numbers", numbers)
    report = certify.check("gripper.urdf", edited("gripper.urdf", old, new))
    assert report.verdict == "undecided" and "Pinocchio reads" in report.reason


def test_pinocchio_catches_a_reader_that_drops_ranges(edited, monkeypatch):
    monkeypatch.setattr(
        statements, "travel", lambda *given, read=statements.travel: read(*given) and None
    )
    report = certify.check("gripper.urdf", edited("gripper.urdf", 'upper="2"', 'upper="1"'))
    assert "Pinocchio reads" in report.reason


def test_a_residual_loosens_only_the_checks_that_depend_on_it(edited):
    rough = edited("arm.xml", 'damping="0.4"', 'damping="0.40003"')
    checks = certify.check("arm.xml", rough).evidence["checks"]
    assert checks["pinocchio"]["limit"] < 1e-7 and checks["mujoco"]["limit"] < 0.01
