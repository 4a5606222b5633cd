"""What a finding holds, and how it reads."""

import json
import re

import pytest

import certify
from certify.core.kernel.obligations import audit
from certify.formats.format import Settings
from certify.formats.pairing import load_both
from certify.verdict.deciding import decide
from certify.verdict.request import TOLERANCE, Request

MANY_EDITS = (
    *('mass="2"', 'mass="2.2"', 'pos="0.01 0.02 0"', 'pos="0.01 0.05 0"'),
    *('size="0.05 0.03 0.01"', 'size="0.06 0.03 0.01"', 'kp="8"', 'kp="9"'),
    *('range="-20 45"', 'range="-20 55"', 'gear="-2"', 'gear="-3"'),
)


def test_each_failure_of_the_kernel_belongs_to_one_difference(edited):
    loaded = load_both("everything.xml", edited("everything.xml", *MANY_EDITS), Settings())
    report, pair = decide(loaded, Request())
    held = [failure for difference in report.differences for failure in difference.failures]
    failed = audit(pair, TOLERANCE).failures
    assert len(failed) > len(report.differences)
    assert sorted(map(repr, held)) == sorted(map(repr, failed))


def test_findings_have_one_number_everywhere(cli, edited):
    arguments = "check", "everything.xml", edited("everything.xml", *MANY_EDITS)
    report = certify.check(*arguments[1:])
    for flags in ((), ("--all",)):
        printed = re.findall(r"(\d+)\. \[(\w+)\]", cli(*arguments, *flags, code=1).stdout)
        assert len(printed) == len(report.findings)
        assert all(report.finding(int(number))[0].layer == layer for number, layer in printed)
    for entry in json.loads(cli(*arguments, "--json", code=1).stdout)["differences"]:
        assert entry["a"] in [difference.a for difference in report.finding(entry["finding"])]
    with pytest.raises(certify.CertifyError, match="no finding 0"):
        report.finding(0)
