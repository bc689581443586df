"""Serves stored sow images."""

from collections.abc import Sequence
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from edge.common.types.alerts import SOW_SWELLING, Alert
from edge.engine.store.database import Database, open_snapshot
from edge.features.sow.store import StoredImage, find_latest_image, load_alert_images
from edge.features.sow.types import StallOccupancy
from edge.panel.context import PanelContext, build_url

_SIDES = ("before", "after")


class ImageLink(NamedTuple):
    caption: str
    time: float
    url: str


def list_sow_images(
    db: Database, alerts: Sequence[Alert], stall: str, occupancy: StallOccupancy | None
) -> list[ImageLink]:
    """Return the images from before and after the sow's last swelling, and the latest image."""
    swellings = [alert for alert in alerts if alert.kind == SOW_SWELLING]
    images = [
        ImageLink(side, image.time, build_url("/vulva.jpg", alert=alert.id, side=side))
        for alert in swellings[-1:]
        for side, image in zip(_SIDES, load_alert_images(db, alert.id) or (), strict=False)
    ]
    if occupancy and (image := find_latest_image(db, stall, occupancy.since, occupancy.time)):
        images.append(
            ImageLink("latest", image.time, build_url("/vulva.jpg", stall=stall, at=image.time))
        )
    return images


def serve_stored_image(panel_context: PanelContext, request: Request) -> Response:
    query = request.query_params
    with open_snapshot(panel_context.config.data_dir) as db:
        if "alert" in query:
            images_by_side = dict(
                zip(_SIDES, load_alert_images(db, query["alert"]) or (), strict=False)
            )
            image = images_by_side.get(query.get("side", ""))
        else:
            image = _find_image_at(db, query.get("stall", ""), query.get("at", ""))
    if image is None:
        raise HTTPException(404)
    return Response(image.jpeg, media_type="image/jpeg")


def _find_image_at(db: Database, stall: str, time: str) -> StoredImage | None:
    try:
        return find_latest_image(db, stall, float(time), float(time))
    except ValueError:
        return None
