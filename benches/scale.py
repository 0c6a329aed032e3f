"""harnery alone: with much stored state, long lists and crowds."""

import json
import os
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

from rig import heading, ms, row


def home(rig, name, gap_ms=0):
    gap = str(gap_ms)
    return {"HARNERY_HOME": str(rig.folder / name), "HARNERY_PACE_MIN_MS": gap, "HARNERY_PACE_MAX_MS": gap}


def fetch(rig, *words):
    return ["harnery", "fetch", *rig.pins, *words]


def url_list(rig, path, sites, pages=1, suffix="com"):
    urls = (rig.url(f"{path}?{page}", f"site{site}.{suffix}") for site in range(sites) for page in range(pages))
    Path("list").write_text("\n".join(urls))
    return fetch(rig, "--urls", "list")


def cpu_seconds(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def cpu_percent(pids, seconds=5):
    before = sum(map(cpu_seconds, pids))
    time.sleep(seconds)
    return (sum(map(cpu_seconds, pids)) - before) / seconds * 100


def state(rig):
    empty, full = home(rig, "empty"), home(rig, "full")
    cookies = [{"name": f"c{n}", "value": "v" * 60, "domain": f".site{n // 10}.com"} for n in range(4990)]
    cookies += [{"name": f"c{n}", "value": "v" * 60, "domain": ".example.com"} for n in range(10)]
    Path("cookies").write_text(json.dumps(cookies))
    rig.time(["harnery", "cookies", "import", "cookies"], env=full)
    rig.time(url_list(rig, "block", 1000, suffix="org"), env=full, code=75)
    # With a gap of an hour, none of the sites can leave the ledger.
    rig.time(url_list(rig, "1k", 10_000), env=home(rig, "full", 3_600_000))

    heading("Command", "No state", "5,000 cookies, 1,000 rules, 10,000 sites", "Ratio")
    for work, words, rounds in [
        ("`fetch`, 40 KB", fetch(rig, rig.url("40k")), 300),
        ("`fetch` that is given a cookie", fetch(rig, rig.url("cookie")), 100),
        ("`pace wait`", ["harnery", "pace", "wait", "example.com"], 300),
        ("`pace ls`", ["harnery", "pace", "ls"], 50),
        ("`pace forget`", ["harnery", "pace", "forget", "example.com"], 50),
        ("`cookies ls`", ["harnery", "cookies", "ls"], 50),
        ("`cookies export`", ["harnery", "cookies", "export"], 50),
        ("`browse`", ["harnery", "browse", *rig.pins, rig.url("rows50")], 7),
    ]:
        times = rig.medians({"empty": partial(rig.time, words, env=empty), "full": partial(rig.time, words, env=full)}, rounds)
        row(work, ms(times["empty"]), ms(times["full"]), f"{times['full'] / times['empty']:.2f}")
    turns = [int(subprocess.check_output(rig.programs["gate"], env=env)) for env in (empty, full)]
    row("A turn through the library", *(f"{micros} µs" for micros in turns), f"{turns[1] / turns[0]:.2f}")
    jars = {name: Path(name, "cookies.json").read_bytes() for name in ("empty", "full")}
    times = rig.medians({name: partial(replace_file, jar) for name, jar in jars.items()}, 100, rest=0.002)
    row("The disk alone, to replace the jar", ms(times["empty"]), ms(times["full"]), "")


def replace_file(contents):
    name, start = f"size{len(contents)}", time.perf_counter()
    with open("draft", "wb", buffering=0) as draft:
        draft.write(contents)
        os.fdatasync(draft)
    os.rename("draft", name)
    return (time.perf_counter() - start) * 1000


def gaps_at_server():
    """Takes the log, and returns the milliseconds between each host's arrivals."""
    time.sleep(0.2)
    last, gaps = {}, []
    for line in Path("arrivals.log").read_text().splitlines():
        at, host = line.split()
        gaps += [round((float(at) - last[host]) * 1000)] if host in last else []
        last[host] = float(at)
    os.truncate("arrivals.log", 0)
    return f"least gap {min(gaps)} ms, median {statistics.median(gaps):.0f} ms"


def pacing(rig):
    heading("Work", "Result")
    for count, gap in [(64, 100), (500, 20)]:
        crowd = [rig.spawn(fetch(rig, rig.url("logged")), home(rig, f"crowd{count}", gap)) for _ in range(count)]
        assert all(os.waitpid(pid, 0)[1] == 0 for pid in crowd)
        row(f"{count} processes on one site, {gap} ms gap", gaps_at_server())

    for sites, pages in [(40, 5), (2500, 10), (10_000, 10)]:
        start = time.perf_counter()
        peak = rig.peak_mb(url_list(rig, "logged", sites, pages), home(rig, f"list{sites}", 1000))
        took = time.perf_counter() - start
        row(f"{sites * pages:,} URLs on {sites:,} sites, 1 s gap", f"{took:.2f} s, {peak:.0f} MB, {gaps_at_server()}")
    took = rig.time(url_list(rig, "1k", 10_000), env={**home(rig, "wide", 3000), "HARNERY_PACE_MAX_MS": "9000"})
    row("10,000 URLs on 10,000 sites, default gap", f"{took / 1000:.2f} s")
    for sites in (2500, 10_000):
        took = rig.time(url_list(rig, "1k", sites, 10), env=home(rig, f"rush{sites}"))
        row(f"{sites * 10:,} URLs on {sites:,} sites, no gap", f"{took / 1000:.2f} s")

    for count in (1, 500):
        slow = home(rig, f"slow{count}", 3_600_000)
        rig.time(["harnery", "pace", "wait", "example.com"], env=slow)
        sleepers = [rig.spawn(["harnery", "pace", "wait", "example.com"], slow) for _ in range(count)]
        time.sleep(2)
        row(f"{count} sleeping in one queue", f"{cpu_percent(sleepers) / count:.3f}% of a core each")
        for pid in sleepers:
            os.kill(pid, 15)
            os.waitpid(pid, 0)

    rig.time(["harnery", "session", "open", *rig.pins, rig.url("rows50")])
    listing = subprocess.check_output([rig.programs["harnery"], "session", "ls", "--json"], env=rig.env)
    time.sleep(1)
    row("An idle session, without Chromium's own processes", f"{cpu_percent([json.loads(listing)['pid']]):.3f}% of a core")
    rig.time(["harnery", "session", "close"])
