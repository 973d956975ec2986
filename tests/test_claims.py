import pytest

from rsaflow.errors import InputError
from rsaflow.io.conditions import Conditions
from rsaflow.report.claims import judge
from rsaflow.study.schema import Claim

ROWS = [
    {"id": "a", "r": "0.5", "p": "0.01", "significant": "True"},
    {"id": "b", "r": "0.1", "p": "n/a", "significant": "False"},
]
CONDITIONS = Conditions("c.tsv", ["a", "b"], {"kind": {"a": "face", "b": "face"}})
HOLDS, FAILS = {"column": "r", "above": 0}, {"column": "r", "above": 0.2}


def judged(*checks):
    claim = Claim(
        claim="c", published="x", checks=[{"label": "v", "table": "t", **own} for own in checks]
    )
    return judge(claim, {"t": ROWS}, CONDITIONS)


@pytest.mark.parametrize(
    ("checks", "verdict", "computed"),
    [
        ([HOLDS], "reproduced", "v: 0.1 to 0.5"),
        ([FAILS], "not reproduced", "v: 0.1 to 0.5"),
        (
            [FAILS | {"where": {"id": "a"}}, FAILS | {"where": {"id": "b"}}],
            "partly",
            "v: 0.5; v: 0.1",
        ),
        ([{"where": {"kind": "face", "significant": "true"}, "near": 2}], "not reproduced", "v: 1"),
        ([{"where": {"kind": "face"}, "near": 3, "within": 1}], "reproduced", "v: 2"),
        ([{"column": "p", "below": 0.05}], "not testable", None),
    ],
)
def test_verdicts(checks, verdict, computed):
    row = judged(*checks)
    assert (row["verdict"], row["computed"]) == (verdict, computed)


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"where": {"kind": "faces"}, "near": 0}, "Did you mean 'face'"),
        ({"column": "rr", "above": 0}, "no column 'rr'"),
        ({"column": "id", "above": 0}, "does not hold numbers"),
    ],
)
def test_a_misspelt_check_gives_no_verdict(check, message):
    with pytest.raises(InputError, match=message):
        judged(check)
