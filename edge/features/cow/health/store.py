"""SQL for illness and calving episodes."""

from msgspec import json

from edge.engine.store.database import Database
from edge.features.cow.types import HealthEpisode

_decode_episode = json.Decoder(HealthEpisode).decode


def load_episodes(db: Database) -> list[HealthEpisode]:
    return [_decode_episode(body) for (body,) in db.execute("SELECT body FROM cow_episodes")]


def save_episode(db: Database, episode: HealthEpisode) -> None:
    """Store `episode` as its subject's latest."""
    db.execute(
        "REPLACE INTO cow_episodes VALUES (?, ?, ?, ?)",
        (episode.kind, episode.subject, episode.is_group, json.encode(episode)),
    )


def delete_episode(db: Database, episode: HealthEpisode) -> None:
    db.execute(
        "DELETE FROM cow_episodes WHERE (kind, subject, is_group) = (?, ?, ?)",
        (episode.kind, episode.subject, episode.is_group),
    )


def prune_episodes(db: Database, min_time: float) -> None:
    db.execute(
        "DELETE FROM cow_episodes WHERE json_extract(CAST(body AS TEXT), '$.updated') < ?",
        (min_time,),
    )
