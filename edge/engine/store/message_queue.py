"""The persistent queue of outgoing MQTT messages (the `notices` table)."""

from typing import Literal, NamedTuple

from msgspec import Raw, json

from edge.engine.store.database import Database

# "once" is not retained by the broker. "retained" is, and is sent again at each connection. "last"
# is the final message on a retained topic, which is cleared after it.
Retention = Literal["once", "retained", "last"]


class PendingMessage(NamedTuple):
    number: int
    topic: str
    retention: Retention
    payload: bytes


class MessageQueue:
    """Messages for the public topics, stored so that they survive a broker outage."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def enqueue_message(self, topic: str, payload: object, retention: Retention = "once") -> None:
        """Queue `payload`, replacing any message that is queued for `topic`."""
        self._db.execute(
            "REPLACE INTO notices (topic, life, payload) VALUES (?, ?, ?)",
            (topic, retention, json.encode(payload)),
        )

    def clear_retained(self, topic: str) -> None:
        """Clear a retained topic, without a final message."""
        if self.has_topic(topic):
            self.enqueue_message(topic, Raw(b""), "last")

    def read_after(self, number: int, limit: int) -> list[PendingMessage]:
        """Return up to `limit` messages after sequence number `number`, in order."""
        rows = self._db.execute(
            "SELECT number, topic, life, payload FROM notices WHERE number > ? "
            "ORDER BY number LIMIT ?",
            (number, limit),
        )
        return [PendingMessage(*row) for row in rows]

    def find_message(self, topic: str) -> PendingMessage | None:
        query = "SELECT number, topic, life, payload FROM notices WHERE topic = ?"
        row = self._db.execute(query, (topic,)).fetchone()
        return PendingMessage(*row) if row else None

    def list_topics(self) -> list[str]:
        return [topic for (topic,) in self._db.execute("SELECT topic FROM notices")]

    def has_topic(self, topic: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM notices WHERE topic = ?", (topic,)).fetchone())

    def delete_all(self) -> None:
        self._db.execute("DELETE FROM notices")

    def delete_messages(self, numbers: list[int]) -> None:
        self._db.executemany("DELETE FROM notices WHERE number = ?", [(n,) for n in numbers])
