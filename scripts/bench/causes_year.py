"""The time and peak memory of `penside causes` on a simulated year of 5-second readings.

It needs 2.5 GB of disk for the file: 4 pens, 11 sensors, 25 million rows.
"""

import tempfile
from multiprocessing import Process
from pathlib import Path

from whole_process import PENSIDE, run_command

from edge.adapters.tables.write import write_csv
from tests.support.pens import ASSESSMENT_COLUMNS, SENSORS, RearingBarn

# 13 batches of 4 weeks are 364 days of readings.
BARN = RearingBarn(0, batches=13, weeks=4, step_s=5)


def write_year(readings, assessments):
    import polars as pl

    with readings.open("wb") as file:
        for part, (pen, times, values) in enumerate(BARN.generate_readings()):
            datetimes = pl.from_epoch(pl.Series(times.astype(int)))
            timestamps = datetimes.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
            table = pl.DataFrame(values, schema=list(SENSORS), orient="row").fill_nan(None)
            table = table.select(pl.lit(pen).alias("pen"), timestamps.alias("time"), pl.all())
            table.write_csv(file, include_header=part == 0)
    write_csv(assessments, ASSESSMENT_COLUMNS, BARN.generate_assessments())


def main():
    with tempfile.TemporaryDirectory() as directory:
        files = Path(directory, "readings.csv"), Path(directory, "assessments.csv")
        # A separate process, since on Linux a child's peak memory starts at its parent's.
        writer = Process(target=write_year, args=files)
        writer.start()
        writer.join()
        result = run_command(PENSIDE, "causes", *files, "--json")
        print(f"file: {files[0].stat().st_size / 1e9:.1f} GB")
    print(f"CPU time: {result.cpu_s:.0f} s")
    print(f"peak memory: {result.peak_mb:.0f} MB")
    print(f"{result.json_output['summary']} First: {result.json_output['rules'][0]['text']}")


if __name__ == "__main__":
    main()
