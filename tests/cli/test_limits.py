"""Files over each input limit are rejected, by a process with memory and CPU limits."""

import gzip
import resource
import struct
import zipfile
import zlib

import pytest
import xlsxwriter

from tests.support.cli import run_penside_expecting_error

MAX_MEMORY_BYTES = 1_500_000_000
MAX_CPU_S = 30
POSITIONS_HEADER = "tag,time,x,y\n"
RULES_COMMAND = ("rules", "--min-support", "0.001", "--min-confidence", "0.5")


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_S, MAX_CPU_S))


def make_text_writer(build_content):
    return lambda path: path.write_text(build_content())


def write_nine_gigabytes(path):
    with path.open("wb") as file:
        file.write(POSITIONS_HEADER.encode() + b"1,1600000000,1,1\n" * 600_000)
        file.truncate(9_000_000_000)


def write_gzip_with_huge_row(path):
    path.write_bytes(gzip.compress(POSITIONS_HEADER.encode()) + gzip.compress(b"1" * 10**7) * 1000)


def write_workbook_with_distant_cell(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, POSITIONS_HEADER.strip().split(","))
        sheet.write(1_000_000, 16_000, 1)


def write_highly_compressed_workbook(path):
    write_workbook_with_distant_cell(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as workbook:
        workbook.writestr("xl/worksheets/sheet2.xml", bytes(210_000_000))


def write_900_megapixel_png(path):
    def encode_chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    side = 30_000
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes(side * (1 + side // 8)), 1)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(encode_chunk, (header, pixels, b"IEND"))))


CASES = {
    "size.csv": (("contacts",), write_nine_gigabytes, "8,000,000,000"),
    "row.csv.gz": (("contacts",), write_gzip_with_huge_row, "row"),
    "columns.csv": (
        ("heats",),
        make_text_writer(lambda: "animal,time" + ",a" * 20_000 + "\n1,2"),
        "columns",
    ),
    "name.csv": (
        ("contacts",),
        make_text_writer(lambda: f"{POSITIONS_HEADER}{'a' * 20_000},1600000000,1,1"),
        "char",
    ),
    "tags.csv": (
        ("contacts",),
        make_text_writer(
            lambda: POSITIONS_HEADER + "".join(f"{n},1600000000,1,1\n" for n in range(50_000))
        ),
        "10,000",
    ),
    "animals.csv": (
        ("heats",),
        make_text_writer(
            lambda: "animal,time,steps\n" + "".join(f"{n},1600000000,1\n" for n in range(50_000))
        ),
        "10,000",
    ),
    "area.xlsx": (("contacts",), write_workbook_with_distant_cell, "cell"),
    "unpacked.xlsx": (("contacts",), write_highly_compressed_workbook, "200,000,000 bytes"),
    "explosion.csv": (
        RULES_COMMAND,
        make_text_writer(lambda: (",".join(f"i{n}" for n in range(60)) + "\n") * 9),
        "item",
    ),
    "picture.png": (("measure",), write_900_megapixel_png, "megapixels"),
    "aliases.yaml": (
        ("check", "--config"),
        make_text_writer(
            lambda: (
                "a0: &a0 [x]\n"
                + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(15))
            )
        ),
        "repeated too often",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_file_over_limit_is_rejected_with_reason(tmp_path, name):
    command, write_file, reason = CASES[name]
    write_file(tmp_path / name)

    assert reason in run_penside_expecting_error(
        *command, tmp_path / name, preexec_fn=set_resource_limits
    )
