"""Build findings, and report them as alerts."""

from edge.common.types.alerts import Finding

ONSET = 1_600_000_000


def make_finding(subject="7", **changes):
    defaults = {
        "kind": "cow_heat",
        "episode": ONSET,
        "onset": ONSET,
        "at": ONSET,
        "text": "In heat",
    }
    return Finding(subject=subject, **{**defaults, **changes})


def raise_alerts(box, *findings):
    with box.engine.open_transaction() as context:
        return [context.alerts.report_finding(finding) for finding in findings]
