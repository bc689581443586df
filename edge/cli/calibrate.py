"""`penside calibrate`: lens and pose calibration of a sow camera."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, OptionalConfigFile, resolve_config
from edge.cli.output import print_json, print_lines, print_stderr, print_table, show_progress
from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from edge.common.config.camera import Camera
    from edge.common.config.schema import Config

app = typer.Typer()
group = typer.Typer(
    help="Set up a sow camera: board, photos, lens, then stall.", no_args_is_help=True
)
app.add_typer(group, name="calibrate")

BoardCorners = Annotated[str, typer.Option("--board", help="Inner corners, across and down.")]
SquareMm = Annotated[float, typer.Option("--square-mm", help="The side of one square, as printed.")]
CameraName = Annotated[str | None, typer.Option("--camera", help="Its name in the config.")]
ImageFile = Annotated[Path, typer.Option("--picture", help="The output image file.")]


@group.command("board")
def write_board(
    out: Annotated[Path, typer.Argument(help="The PDF to write.")] = Path("board.pdf"),
    corners: BoardCorners = "9x6",
    square_mm: SquareMm = 25,
    as_json: AsJson = False,
) -> None:
    """Make a chessboard to print."""
    from edge.features.sow.calibration_report import draw_board_sheet, save_figure
    from edge.vision.geometry.calibration_board import CalibrationBoard

    sheet, paper = draw_board_sheet(CalibrationBoard.from_options(corners, square_mm))
    save_figure(sheet, out)
    if as_json:
        print_json({"file": str(out), "paper": paper})
    else:
        print_lines(
            f"Print {out} on {paper} at 100%, not 'fit to page', and glue it to something flat."
        )
        print_lines(
            f"Measure a square. If it is not {square_mm:g} mm, give its size as --square-mm."
        )


@group.command("photos")
def capture_photos(
    folder: Annotated[Path, typer.Argument(help="The output directory.")],
    config_file: ConfigFile = DEFAULT_CONFIG,
    camera_name: CameraName = None,
    count: Annotated[int, typer.Option("--count", min=1, max=200)] = 20,
    interval_s: Annotated[
        float, typer.Option("--every-s", min=1, max=600, help="Time to move the board.")
    ] = 4,
) -> None:
    """Capture photos of the board, in the camera's configured mode."""
    from itertools import islice

    from edge.features.sow.calibration import iter_live_frames, save_photo, select_camera

    config = resolve_config(config_file)
    frames = iter_live_frames(select_camera(config, camera_name), config)
    for number, frame in enumerate(islice(frames, count), 1):
        print_stderr(f"{number} of {count}: {save_photo(frame, folder)}")
        if number < count:
            print_stderr("Move and tilt the board, then hold it still.")
            time.sleep(interval_s)


@group.command("lens")
def calibrate_lens(
    folder: Annotated[Path, typer.Argument(help="Photos of a chessboard or ChArUco board.")],
    corners: BoardCorners = "9x6",
    square_mm: SquareMm = 25,
    config_file: OptionalConfigFile = None,
    camera_name: CameraName = None,
    image_path: ImageFile = Path("lens.png"),
    as_json: AsJson = False,
) -> None:
    """Calibrate the lens from board photos. With --camera or --config, a good result is saved."""
    from edge.features.sow.calibration import calibrate_lens, find_frame_size, save_lens
    from edge.features.sow.calibration_report import plot_lens_coverage
    from edge.vision.geometry.calibration_board import CalibrationBoard

    config, camera = _load_optional_camera(config_file, camera_name)
    frame_size = find_frame_size(camera, config) if camera else None
    with show_progress("Finding the board") as set_progress:
        fit, unused_photos = calibrate_lens(
            folder, CalibrationBoard.from_options(corners, square_mm), set_progress, frame_size
        )
    problems = fit.list_problems()
    saved_image_path = _try_save_figure(plot_lens_coverage(fit), image_path, folder.glob("*"))
    calibration_path = save_lens(fit.lens, camera, config) if camera and not problems else None
    metrics = {**fit.lens.model_dump(), "rms_px": round(fit.rms_px, 3), "photos": len(fit.photos)}
    if unused_photos and not as_json:
        print_lines(
            f"Skipped (unreadable, another size or no clear board): {', '.join(unused_photos)}"
        )
    next_step = (
        "Next, tap the stalls' corners on the panel." if camera else "Add --camera to save it."
    )
    _print_result(
        {**metrics, "unused": unused_photos},
        problems,
        calibration_path,
        saved_image_path,
        next_step,
        as_json,
    )
    if camera and problems:
        raise typer.Exit(1)


@group.command("stall")
def calibrate_stall_pose(
    photo: Annotated[Path | None, typer.Argument(help="[default: a new frame]")] = None,
    corners: BoardCorners = "9x6",
    square_mm: SquareMm = 25,
    config_file: ConfigFile = DEFAULT_CONFIG,
    camera_name: CameraName = None,
    image_path: ImageFile = Path("stall.png"),
    as_json: AsJson = False,
) -> None:
    """Find the camera's height and angles from the board, laid square on the floor."""
    from edge.features.sow.calibration import iter_live_frames, select_camera
    from edge.features.sow.calibration_report import plot_stall_overlay
    from edge.features.sow.pose_calibration import calibrate_stall
    from edge.vision.capture.images import read_image
    from edge.vision.geometry.calibration_board import CalibrationBoard

    config = resolve_config(config_file)
    camera, floor_board = (
        select_camera(config, camera_name),
        CalibrationBoard.from_options(corners, square_mm),
    )
    image = read_image(photo) if photo else next(iter_live_frames(camera, config))
    fit = calibrate_stall(image, floor_board, camera, config)
    pose = fit.extrinsics.pose
    saved_image_path = _try_save_figure(
        plot_stall_overlay(image, fit.corners, fit.projection, pose.height_m, fit.stalls),
        image_path,
        [photo] if photo else [],
    )
    calibration_path = None if fit.problems else camera.get_calibration_path(config.data_dir)
    metrics = {**pose.model_dump(), "rms_px": round(fit.extrinsics.rms_px, 3)}
    next_step = f"A tape from floor to lens should read {pose.height_m:.2f} m. Take the board away."
    _print_result(metrics, fit.problems, calibration_path, saved_image_path, next_step, as_json)
    if fit.problems:
        raise typer.Exit(1)


@group.command("curves")
def plot_curves(
    config_file: OptionalConfigFile = None,
    camera_name: CameraName = None,
    image_path: ImageFile = Path("curves.png"),
    as_json: AsJson = False,
) -> None:
    """Plot the six curves of size against distance for a camera, or for the example camera."""
    from edge.common.config.calibration import load_default_curves
    from edge.features.sow.calibration import load_camera_sizes, read_focal_length_px
    from edge.features.sow.calibration_report import (
        DIMENSIONS,
        compute_curve_factors,
        plot_size_curves,
        save_figure,
    )

    config, camera = _load_optional_camera(config_file, camera_name)
    focal_px = read_focal_length_px(camera, config)
    measurements = load_camera_sizes(camera, config) if camera else []
    factors = compute_curve_factors(load_default_curves(), focal_px)
    save_figure(plot_size_curves(factors, focal_px, measurements), image_path)
    if as_json:
        print_json(
            {"px_at_1_m": factors, "measurements": len(measurements), "picture": str(image_path)}
        )
        return
    rows = [
        [state, *(f"{px:.1f} / d" for px in pixels_by_size.values())]
        for state, pixels_by_size in factors.items()
    ]
    print_table(["", *DIMENSIONS], rows, "Pixels at a distance of d metres")
    print_lines(f"See {image_path}, with {len(measurements):,} of this camera's measurements.")


def _load_optional_camera(
    config_file: Path | None, camera_name: str | None
) -> "tuple[Config, Camera | None]":
    from edge.features.sow.calibration import select_camera

    config = resolve_config(config_file or (DEFAULT_CONFIG if camera_name else None))
    camera = select_camera(config, camera_name) if camera_name or config_file else None
    return config, camera


def _try_save_figure(figure: "Figure", path: Path, inputs: Iterable[Path]) -> Path | None:
    """Save `figure`, or warn and return None: a bad `path` must not fail the calibration."""
    from edge.common.system.files import validate_output_path
    from edge.features.sow.calibration_report import save_figure

    try:
        validate_output_path(path, inputs)
        save_figure(figure, path)
    except UserError as error:
        print_stderr(
            f"{str(error).rstrip('.')}. To save the image, name another file with --picture."
        )
        return None
    return path


def _print_result(
    metrics: dict[str, object],
    problems: list[str],
    calibration_path: Path | None,
    image_path: Path | None,
    next_step: str,
    as_json: bool,
) -> None:
    if as_json:
        files = {
            "saved": calibration_path and str(calibration_path),
            "picture": image_path and str(image_path),
        }
        print_json({**metrics, "good": not problems, "problems": problems, **files})
        return
    numeric_metrics = {
        name: value for name, value in metrics.items() if isinstance(value, int | float)
    }
    print_table(list(numeric_metrics), [list(numeric_metrics.values())])
    if problems:
        print_lines("\n- ".join(["Not good enough, and not saved:", *problems]))
    else:
        location = f", and saved in {calibration_path}" if calibration_path else ""
        print_lines(f"Good enough{location}. {next_step}")
    if image_path:
        print_lines(f"See {image_path}.")
