"""Load and group a large CSV file, beside DuckDB alone: python benchmarks/tables.py [ROWS...]

Each contender runs three times in a new process, and its quickest run counts. Start-up is the imports, and the
time of a query of one row. Memory is the larger of the peaks of the process and of its query.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

QUERY = "SELECT region, count(*), round(sum(price), 2) FROM orders GROUP BY 1 ORDER BY 1"
STYLES = ("clean", "report", "german", "notes")


def write(path, rows, style):
    """A report has a title and a total. German has 1.234,50 and 31.01.2024. Notes have line breaks."""
    pick, separator, total = random.Random(1), ";" if style == "german" else ",", 0
    with path.open("w") as file:
        file.write("Orders of 2024,,\n\n" * (style == "report"))
        print("id", "date", "region", "customer", "units", "price", "note", sep=separator, file=file)
        for n in range(1, rows + 1):
            month, day, cents = pick.randint(1, 12), pick.randint(1, 28), pick.randint(100, 999_999)
            date, price, total = f"2024-{month:02}-{day:02}", f"{cents / 100:.2f}", total + cents
            if style == "german":
                date, price = f"{day:02}.{month:02}.2024", f"{cents / 100:,.2f}".translate({44: ".", 46: ","})
            region, customer = (
                pick.choice(["North", "South", "East", "West"]),
                f"Customer {pick.randint(1, 50_000)}",
            )
            note = pick.choice(["", "late", '"gift\nwrap"' if style == "notes" else "gift wrap"])
            print(n, date, region, customer, pick.randint(1, 99), price, note, sep=separator, file=file)
        file.write(f"Total,,,,,{total / 100:.2f},\n" * (style == "report"))


def timed(work):
    began, before = time.perf_counter(), sum(os.times()[:4])
    return work(), time.perf_counter() - began, sum(os.times()[:4]) - before


def alone(path):
    import duckdb

    db = duckdb.connect()
    rows, wall, cpu = timed(lambda: db.execute(f"CREATE TABLE orders AS FROM '{path}'; {QUERY}").fetchall())
    return {"rows": rows, "wall": wall, "cpu": cpu}


def ours(path):
    import duckdb  # noqa: F401
    from convener.services.tables import Tables

    with Tables([{"name": "one.csv", "text": "a,b\nx,1"}]) as tiny:
        tiny.names()
        _, idle_wall, idle_cpu = timed(lambda: tiny.query("FROM one"))
    with Tables([{"name": "orders.csv", "text": Path(path).read_text()}]) as tables:
        result, wall, cpu = timed(lambda: tables.query(QUERY))
        profile, seconds, _ = timed(lambda: tables.profile("orders.csv"))
    figures = {"wall": wall - idle_wall, "cpu": cpu - idle_cpu, "start-up": idle_wall, "profile": seconds}
    return {"rows": result["rows"], "characters": len(profile), **figures}


def measure(contender, path):
    command = [sys.executable, __file__, contender, str(path)]
    return min((json.loads(subprocess.check_output(command)) for _ in range(3)), key=lambda run: run["wall"])


def main(sizes):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "orders.csv")
        for rows in sizes:
            write(path, rows, "clean")
            base = measure("alone", path)
            print(
                f"{rows:,} rows. DuckDB alone, clean: {base['wall']:.2f} s, {base['cpu']:.2f} CPU s, {base['MB']} MB"
            )
            for style in STYLES:
                write(path, rows, style)
                run = measure("ours", path)
                assert run["rows"] == base["rows"], (run["rows"], base["rows"])
                print(
                    f"  {style}: {run['wall']:.2f} s ({run['wall'] / base['wall']:.1f}×), "
                    f"{run['cpu']:.2f} CPU s ({run['cpu'] / base['cpu']:.1f}×), {run['MB']} MB; "
                    f"start-up {run['start-up']:.2f} s; a profile of {run['characters']:,} characters in {run['profile']:.2f} s"
                )


if __name__ == "__main__":
    if contender := {"alone": alone, "ours": ours}.get("".join(sys.argv[1:2])):
        run = contender(sys.argv[2])
        peak = max(
            resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        )
        print(json.dumps(run | {"MB": peak // (10**6 if sys.platform == "darwin" else 10**3)}))
    else:
        main([int(size) for size in sys.argv[1:]] or [100_000, 1_000_000])
