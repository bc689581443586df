"""Checks that a camera's mounting gives a usable angle and resolution in each stall."""

from dataclasses import dataclass

from edge.common.config.calibration import VulvaSizes
from edge.common.config.camera import Camera
from edge.common.types.arrays import Region
from edge.features.sow.measurement.vulva import MIN_WIDTH_PX
from edge.vision.capture.images import convert_box_to_region
from edge.vision.geometry.projection import CameraProjection

# Includes a margin for a small sow at the far end of the stall.
_REQUIRED_WIDTH_PX = 1.3 * MIN_WIDTH_PX


@dataclass(frozen=True)
class StallCoverage:
    stall: str
    region: Region
    # Width of a typical vulva at the region's centre. None if the view is too oblique.
    width_px: float | None

    def describe_problem(self) -> str | None:
        if self.width_px is None:
            return (
                f"Stall {self.stall} is seen at too flat or too steep an angle. "
                "Mount the camera so that it looks 35° to 50° down at the vulva, from behind."
            )
        if self.width_px < _REQUIRED_WIDTH_PX:
            return (
                f"In stall {self.stall} a vulva is {self.width_px:.0f} px wide, and needs "
                f"{_REQUIRED_WIDTH_PX:.0f}. Use a larger picture size, or a longer lens."
            )
        return None


def compute_stall_coverage(
    camera: Camera, size: tuple[int, int], projection: CameraProjection, typical_sizes: VulvaSizes
) -> list[StallCoverage]:
    coverages = []
    for stall, box in camera.boxes.items():
        region = convert_box_to_region(box, size)
        pixels = projection.predict_size_px(typical_sizes, region)
        coverages.append(StallCoverage(stall, region, pixels[0] if pixels else None))
    return coverages
