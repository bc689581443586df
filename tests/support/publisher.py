"""The daemon's MQTT output side, in process and on a real broker."""

from contextlib import ExitStack, contextmanager

from edge.daemon.publishing.connection import OutputPublisher
from edge.daemon.publishing.worklist import run_worklist_publisher
from edge.daemon.state import DaemonState
from edge.daemon.subscriptions import create_input_connections
from edge.daemon.work_queue import WorkQueue
from edge.engine.store.epochs import begin_epoch
from edge.panel.context import PanelContext
from tests.support.waiting import wait_until


@contextmanager
def run_publisher(harness, has_worklist=False):
    """Yield a function that runs the publisher until `condition(status)` is true."""
    work_queue, state = WorkQueue(), DaemonState()
    inputs = create_input_connections(harness.config, work_queue)
    epochs = begin_epoch(harness.db)
    publisher = OutputPublisher(harness.config, harness.engine, epochs, work_queue, state, inputs)
    with inputs[0], publisher.connection, ExitStack() as exit_stack:
        if has_worklist:
            panel_context = PanelContext(
                harness.config, None, state.get_status, lambda: harness.now
            )
            exit_stack.enter_context(run_worklist_publisher(panel_context, publisher))
        yield lambda condition: wait_until(
            lambda: publisher.publish_pending() or condition(state.get_status())
        )
        publisher.publish_final_status()
