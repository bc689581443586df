"""Opens and closes the alerts derived from positions."""

from collections.abc import Sequence
from datetime import date

from msgspec import structs

from edge.common.types.alerts import COW_CALVING, Finding
from edge.common.types.times import DAY
from edge.features.herd.context import HerdContext
from edge.features.proximity.movement import RestPosition
from edge.features.proximity.queries import load_stored_contacts
from edge.features.proximity.social_withdrawal import (
    BASELINE_DAYS,
    COW_WITHDRAWN,
    build_withdrawal_finding,
    detect_withdrawals,
)
from edge.features.proximity.stationary_tags import (
    POSITIONS_FROZEN,
    TAG_STILL,
    detect_stationary_tags,
)

# After a pen move, withdrawal is ignored until the baseline's median is from the new pen.
_PEN_MOVE_GRACE_S = BASELINE_DAYS / 2 * DAY


def update_stationary_alerts(
    context: HerdContext, rest_positions: dict[str, RestPosition], at: float
) -> None:
    findings = detect_stationary_tags(rest_positions, context.herd, context.config)
    _reconcile_alerts(context, findings, (TAG_STILL, POSITIONS_FROZEN), at)
    # The cow detector raises calving alerts too, which have no tag.
    calving_animals = {finding.subject for finding in findings if finding.kind == COW_CALVING}
    for alert in context.alerts.list_open_alerts(COW_CALVING):
        if "tag" in alert.details and alert.subject not in calving_animals:
            context.alerts.close_alert(alert.id, at)


def update_withdrawal_alerts(context: HerdContext, day: date, at: float) -> None:
    settings, herd = context.config.proximity, context.herd
    findings = []
    for today in list(load_stored_contacts(context.db, settings, herd, 1, day)):
        window = load_stored_contacts(context.db, settings, herd, BASELINE_DAYS + 1, day)
        baseline_days = (past_day for past_day in window if past_day.date < today.date)
        for withdrawal in detect_withdrawals(today, baseline_days, settings.withdrawn_share):
            finding = build_withdrawal_finding(withdrawal, context.config.timezone)
            # A cow moved to a calving or hospital pen is isolated by the move, not withdrawn.
            groups = (
                herd.find_group(finding.subject, t) for t in (finding.onset - _PEN_MOVE_GRACE_S, at)
            )
            if len(set(groups)) == 1 and not herd.get_cycle(finding.subject, at).left:
                findings.append(finding)
    _reconcile_alerts(context, findings, (COW_WITHDRAWN,), at)


def _reconcile_alerts(
    context: HerdContext, findings: list[Finding], kinds: Sequence[str], at: float
) -> None:
    """Report `findings`, continuing each subject's open episode, and close the other alerts."""
    open_alerts = {
        (a.kind, a.subject): a for kind in kinds for a in context.alerts.list_open_alerts(kind)
    }
    current_findings = []
    for finding in findings:
        if open_alert := open_alerts.pop((finding.kind, finding.subject), None):
            since = open_alert.onset.timestamp()
            finding = structs.replace(finding, episode=since, onset=since)
        current_findings.append(finding)
    context.alerts.reconcile_findings(kinds, current_findings, at)
