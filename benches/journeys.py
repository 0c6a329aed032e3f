"""An agent's steps through the real apps: are they paced, read whole, and quick?"""

import itertools
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from apps import PASSWORD, USER, Apps
from rig import heading, ms, row


class Step(NamedTuple):
    """A verb, and words that the page has only once it has finished."""

    words: list
    shows: str
    lacks: str = "\0"
    within: str = "body"


STAR = "form[action$=star] button"
JOURNEYS = {
    "Gitea": [
        Step(["goto", ""], "ada/damson", within=".dashboard-repos"),
        Step(["fill", ".dashboard-repos input[type=search]", "che"], "ada/cherry", "ada/damson", ".dashboard-repos"),
        Step(["click", ".dashboard-repos a[href$=cherry]"], "Initial commit"),
        Step(["click", STAR], "Unstar"),
        Step(["click", STAR], "Star", "Unstar"),
    ],
    "Verdaccio": [
        Step(["goto", ""], "A ripe damson"),
        Step(["click", "a[href$=banana]"], "How to grow the banana"),
        Step(["click", "header [data-testid=default-logo]"], "A ripe damson"),
        Step(["fill", "[role=combobox]", "che"], "cherry", within="[role=listbox]"),
    ],
    "Wagtail": [
        Step(["goto", "admin/pages/3/"], "damson harvest"),
        Step(["fill", "#id_q", "cherry"], "1-1 of 1", "damson harvest"),
        Step(["fill", "#id_q", "damson"], "damson harvest", "cherry harvest"),
        Step(["click", "header a[href$='/history/']"], "There are no log entries"),
    ],
    "Mailpit": [
        Step(["goto", ""], "The damson is ripe"),
        Step(["click", "#message-page a.message:first-child"], "Headers"),
        Step(["goto", "search?q=cherry"], "The cherry is ripe", "The damson is ripe"),
        Step(["click", "a.navbar-brand"], "The damson is ripe"),
    ],
}
SIGN_INS = {
    "Gitea": [["goto", "user/login"], ["fill", "#user_name", USER], ["fill", "#password", PASSWORD], ["press", "Enter"]],
    "Verdaccio": [
        ["goto", ""], ["click", "[data-testid=header--button-login]"],
        ["fill", "[name=username]", USER], ["fill", "[name=password]", PASSWORD], ["press", "Enter"],
    ],
    "Wagtail": [["goto", "admin/login/"], ["fill", "#id_username", USER], ["fill", "#id_password", PASSWORD], ["press", "Enter"]],
}
SIGNED_IN = {
    "Gitea": Step(["goto", ""], "Pull Requests", "Sign In"),
    "Verdaccio": Step(["goto", ""], "A ripe damson", "LOGIN"),
    "Wagtail": Step(["goto", "admin/"], "Reports", "Forgotten password"),
}


class Driver:
    """One tool's session on one app."""

    def __init__(self, rig, apps, app, env=()):
        self.rig, self.apps, self.app, self.env = rig, apps, app, {**rig.env, **dict(env)}

    def __enter__(self):
        self.open()
        return self

    def __exit__(self, *_):
        self.run("close")

    def run(self, *words):
        ran = subprocess.run([*self.program(), *words], env=self.env, capture_output=True, text=True)
        return ran.stdout if ran.returncode == 0 else ""

    def do(self, words):
        self.verb(*(["goto", self.apps.url(self.app, words[1])] if words[0] == "goto" else words))

    def take(self, step):
        """Says whether the text straight after the step was the finished one."""
        self.do(step.words)
        text = self.text(step.within)
        return step.shows in text and step.lacks not in text

    def sign_in(self):
        for words in SIGN_INS.get(self.app, []):
            self.do(words)


class Harnery(Driver):
    def program(self):
        return [self.rig.programs["harnery"], "session", "--name", self.app]

    def open(self):
        self.run("open", *self.rig.pins, f"--resolve=*:{self.apps.port}:127.0.0.1", "about:blank")

    def verb(self, *words):
        self.run(*words)

    def text(self, within):
        return self.run("text", within)


class AgentBrowser(Driver):
    def program(self):
        return [self.rig.programs["agent-browser"]]

    def open(self):
        self.run("open", "about:blank")

    def verb(self, name, *rest):
        self.run({"goto": "open"}.get(name, name), *rest)
        self.run("wait", "--load", "networkidle")

    def text(self, within):
        return self.run("get", "text", within)


def sign_ins(rig, apps):
    heading("App", "Signed in at first", "In the next session")
    for app, check in SIGNED_IN.items():
        with Harnery(rig, apps, app) as session:
            before = session.take(check)
            session.sign_in()
        with Harnery(rig, apps, app) as session:
            row(app, before, session.take(check))


def paced(rig, apps, app):
    session = Harnery(rig, apps, app)
    del session.env["HARNERY_PACE_MAX_MS"]
    return session


def pace(rig, apps, app):
    """The least time between the first requests of two steps, at the default pace."""
    with paced(rig, apps, app) as session:
        starts = []
        for step in JOURNEYS[app] * 2:
            starts.append(time.time())
            assert session.take(step), step
    firsts = [apps.arrivals(app, start)[0][0] for start in starts]
    return len(firsts), f"{min(later - earlier for earlier, later in zip(firsts, firsts[1:])):.2f} s"


def stars(rig, apps):
    start = time.time()
    with paced(rig, apps, "Gitea") as session:
        session.do(["goto", "ada/banana"])
        for _ in range(20):
            session.do(["click", STAR])
    statuses = [status for _, status, method, _ in apps.arrivals("Gitea", start) if method == "POST"]
    print(f"\nBehind a limit of 30 writes a minute, {len(statuses)} stars drew {statuses.count('429')} refusals.\n")


def right_of_100(rig, apps, app):
    with Harnery(rig, apps, app) as session:
        return sum(session.take(step) for step in itertools.islice(itertools.cycle(JOURNEYS[app]), 100))


@contextmanager
def busy_cores():
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(os.cpu_count())]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def race(rig, apps, app, rounds=3):
    with Harnery(rig, apps, app) as own, AgentBrowser(rig, apps, app) as peer:
        peer.sign_in()
        wrong = {own: 0, peer: 0}

        def journey(session):
            start = time.perf_counter()
            wrong[session] += sum(not session.take(step) for step in JOURNEYS[app])
            return (time.perf_counter() - start) * 1000 / len(JOURNEYS[app])

        times = rig.medians({session: partial(journey, session) for session in wrong}, rounds, rest=0.2)
    row(app, ms(times[own]), ms(times[peer]), f"{times[peer] / times[own]:.2f}x", f"{wrong[own]}, {wrong[peer]}")


def on_all_at_once(trial, rig, apps):
    """For a trial that other work doesn't spoil. Each app is a site of its own."""
    with ThreadPoolExecutor(len(JOURNEYS)) as pool:
        return dict(zip(JOURNEYS, pool.map(partial(trial, rig, apps), JOURNEYS)))


def suite(rig):
    with Apps() as apps:
        sign_ins(rig, apps)
        print()
        heading("App", "Steps", "Least gap")
        for app, cells in on_all_at_once(pace, rig, apps).items():
            row(app, *cells)
        stars(rig, apps)
        heading("App", "Right of 100, idle", "With every core busy")
        with busy_cores():
            busy = on_all_at_once(right_of_100, rig, apps)
        for app in JOURNEYS:
            row(app, right_of_100(rig, apps, app), busy[app])
        print()
        heading("App", "harnery", "agent-browser", "Against it", "Wrong reads")
        for app in JOURNEYS:
            race(rig, apps, app)
