import re

from hypothesis import given
from hypothesis import strategies as st

from edge.engine.alerts import transitions
from tests.support.findings import ONSET, make_finding


def make_alert(**changes):
    return transitions.open_alert("barn1", make_finding(**changes))


@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_alert_id_is_topic_safe_for_any_subject(name):
    assert re.fullmatch(r"cow_heat-[0-9a-f]{16}", make_alert(subject=name).id)


def test_alert_id_depends_on_episode_and_not_on_onset():
    assert make_alert().id == make_alert(onset=ONSET - 3600).id
    assert len({make_alert().id, make_alert(episode=ONSET + 1).id, make_alert(subject="8").id}) == 3
    assert make_alert().id != transitions.open_alert("barn2", make_finding()).id


def test_unchanged_finding_creates_no_new_version():
    alert = make_alert(details={"reasons": ("a", "b")})

    assert (
        transitions.update_alert(
            alert, make_finding(at=ONSET + 60, details={"reasons": ("a", "b")})
        )
        is alert
    )


def test_only_higher_urgency_resets_acknowledgement():
    acknowledged = transitions.acknowledge_alert(make_alert())

    assert (
        transitions.update_alert(acknowledged, make_finding(text="Still in heat")).state
        == "acknowledged"
    )
    assert transitions.update_alert(acknowledged, make_finding(urgency="high")).state == "open"


def test_retracting_answer_does_not_reopen_closed_alert():
    answered = transitions.answer_alert(make_alert(), "served")

    assert transitions.answer_alert(answered, None).state == "open"
    assert (
        transitions.answer_alert(transitions.close_alert(answered, ONSET + 9), None).state
        == "closed"
    )


TRANSITIONS = {
    "revise": lambda alert: transitions.update_alert(
        alert, make_finding(text="Changed", urgency="high")
    ),
    "acknowledge": transitions.acknowledge_alert,
    "answer": lambda alert: transitions.answer_alert(alert, "served"),
    "close": lambda alert: transitions.close_alert(alert, ONSET + 9),
}


@given(st.lists(st.sampled_from(sorted(TRANSITIONS))))
def test_transitions_are_idempotent_and_never_reopen(transition_names):
    alert = make_alert()
    for transition in map(TRANSITIONS.get, transition_names):
        updated = transition(alert)
        assert transition(updated) is updated
        assert updated.version == alert.version + (updated is not alert)
        assert alert.is_open or not updated.is_open
        alert = updated
