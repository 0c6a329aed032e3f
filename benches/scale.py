"""harnery alone: with much stored state, long lists and crowds."""

import json
import os
import statistics
import subprocess
import time
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from rig import heading, ms, row

SETTINGS = """max_wait = "30s"
exempt = ["mine.example.net"]

[site."example.com"]
budget = ["10000/1d"]
sign_in = ["/members/gate"]
"""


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
    empty = home(rig, "empty")
    heading("State", "Command", "Without", "With", "Ratio")

    def compare(what, env, work, words, rounds):
        times = rig.medians({"empty": partial(rig.time, words, env=empty), "full": partial(rig.time, words, env=env)}, rounds)
        row(what, work, ms(times["empty"]), ms(times["full"]), f"{times['full'] / times['empty']:.2f}")

    small = ("`fetch`, 40 KB", fetch(rig, rig.url("40k")), 500)
    sites = home(rig, "sites")
    rig.time(url_list(rig, "block", 1000, suffix="org"), env=sites, code=75)
    # With a gap of an hour, none of the sites is spent.
    rig.time(url_list(rig, "1k", 10_000), env=home(rig, "sites", 3_600_000))
    compare("10,000 live sites and 1,000 rules", sites, *small)
    compare("", sites, "`pace ls`", ["harnery", "pace", "ls"], 5)
    turns = [int(subprocess.check_output(rig.programs["gate"], env=env)) for env in (empty, sites)]
    row("", "A turn through the library", *(f"{micros} µs" for micros in turns), f"{turns[1] / turns[0]:.2f}")

    budget = with_budget_and_log(rig)
    compare("Settings, 9,000 of a budget of 10,000 used, and a week's log", budget, *small)
    compare("", budget, "`pace log`, 63,000 lines", ["harnery", "pace", "log"], 5)

    jar = home(rig, "jar")
    cookies = [{"name": f"c{n}", "value": "v" * 60, "domain": f".site{n // 10}.com"} for n in range(4990)]
    cookies += [{"name": f"c{n}", "value": "v" * 60, "domain": ".example.com"} for n in range(10)]
    Path("cookies").write_text(json.dumps(cookies))
    rig.time(["harnery", "cookies", "import", "cookies"], env=jar)
    compare("5,000 cookies", jar, *small)
    compare("", jar, "`fetch` that is given a cookie", fetch(rig, rig.url("cookie")), 100)


def with_budget_and_log(rig):
    env, folder = home(rig, "budget"), Path("budget")
    folder.mkdir()
    (folder / "config.toml").write_text(SETTINGS)
    Path("list").write_text(f"{rig.url('1k')}\n" * 9000)
    rig.time(fetch(rig, "--urls", "list"), env=env)
    today = max((folder / "log").iterdir())
    for days_ago in range(1, 7):
        day = str(date.fromisoformat(today.stem) - timedelta(days_ago))
        today.with_stem(day).write_text(today.read_text().replace(today.stem, day))
    return env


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


def lists(rig):
    heading("Work", "Result")
    for sites, pages in [(40, 5), (10_000, 4)]:
        words, start = url_list(rig, "logged", sites, pages), time.perf_counter()
        peak = rig.peak_mb(words, home(rig, f"list{sites}", 1000))
        took = time.perf_counter() - start
        row(f"{sites * pages:,} URLs on {sites:,} sites, 1 s gap", f"{took:.2f} s, {peak:.0f} MB, {gaps_at_server()}")
    Path("curl-list").write_text("".join(f"url={url}\n" for url in Path("list").read_text().split()))
    took = rig.time(["curl", "-sfZ", "--resolve", f"*:{rig.http}:127.0.0.1", "-K", "curl-list"])
    row("The same by `curl -Z`, with no gap", f"{took / 1000:.2f} s")
    gaps_at_server()
    time.sleep(10)
    rig.time(fetch(rig, rig.url("1k")), env=home(rig, "list10000"))
    row("Files left of those sites, after a fetch 10 s later", len(os.listdir("list10000/queues")))


def crowds(rig):
    heading("Work", "Result")
    for count, gap in [(64, 100), (2000, 20)]:
        crowd = [rig.spawn(fetch(rig, rig.url("logged")), home(rig, f"crowd{count}", gap)) for _ in range(count)]
        assert all(os.waitpid(pid, 0)[1] == 0 for pid in crowd)
        row(f"{count:,} processes on one site, {gap} ms gap", gaps_at_server())

    for count in (1, 2000):
        slow = home(rig, f"slow{count}", 3_600_000)
        rig.time(["harnery", "pace", "wait", "example.com"], env=slow)
        sleepers = [rig.spawn(["harnery", "pace", "wait", "example.com"], slow) for _ in range(count)]
        time.sleep(6)
        row(f"{count:,} sleeping in one queue", f"{cpu_percent(sleepers, 10):.2f}% of a core in all")
        for pid in sleepers:
            os.kill(pid, 15)
            os.waitpid(pid, 0)

    rig.time(["harnery", "session", "open", *rig.pins, rig.url("rows50")])
    listing = subprocess.check_output([rig.programs["harnery"], "session", "ls", "--json"], env=rig.env)
    time.sleep(1)
    row("An idle session, without Chromium's own processes", f"{cpu_percent([json.loads(listing)['pid']]):.3f}% of a core")
    rig.time(["harnery", "session", "close"])
