"""Every command, verb and tool on a real page, and on one of ten times its size."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from rig import ROOT, TOOLS, heading, ms, row, sh

MANUAL = Path("/usr/share/doc/python3/html")
PAGES = ("shlex", "stdtypes")
CONTROLS = """<form style="position: fixed; top: 0; right: 0; z-index: 9; background: white">
<input id=field><input id=box type=checkbox><input id=file type=file>
<select id=menu><option>a<option>b</select><button id=go type=button>Go</button>
<a id=save href={name} download>Save</a></form></body>"""


def install():
    if not MANUAL.exists():
        sh(ROOT / "scripts/need", f"{MANUAL}=python3-doc")
    if not (TOOLS / "mcp/node_modules").exists():
        sh("npm", "install", "--silent", "--ignore-scripts", "--prefix", TOOLS / "mcp", "@playwright/mcp@0.0.88")
    if not (TOOLS / "mcp/python").exists():
        sh(sys.executable, "-m", "venv", TOOLS / "mcp/python")
        sh(TOOLS / "mcp/python/bin/pip", "install", "-q", "mcp-server-fetch==2026.10.24")


def write_pages():
    """Two pages of Python's manual, with their styles and scripts, and controls to act on."""
    Path("www/library").mkdir()
    Path("www/_static").symlink_to(MANUAL / "_static")
    for name in PAGES:
        html = (MANUAL / f"library/{name}.html").read_text()
        Path(f"www/library/{name}").write_text(html.replace("</body>", CONTROLS.format(name=name)))


def report(work, usual, large):
    """Each size is harnery's median and its peer's, if it has one."""
    against = [f"{size['peer'] / size['own']:.2f}x" if "peer" in size else "" for size in (usual, large)]
    row(work, ms(usual["own"]), ms(large["own"]), *against)


def suite(rig):
    install()
    write_pages()
    sizes = [f"{Path(f'www/library/{name}').stat().st_size // 1000} KB" for name in PAGES]
    heading("Work", *sizes, "Against the peer", "On the large page")
    for measure in (commands, verbs, tools):
        usual, large = (dict(measure(rig, f"library/{name}")) for name in PAGES)
        for work in usual:
            report(work, usual[work], large[work])
    print()
    heading("Work", "Usual", "Ten times")
    usual, large = (dict(housekeeping(rig, scale)) for scale in (1, 10))
    for work in usual:
        row(work, ms(usual[work]["own"]), ms(large[work]["own"]))


def commands(rig, path):
    def race(own, peer=None, rounds=30):
        runners = {"own": partial(rig.time, ["harnery", *own, *rig.pins, rig.url(path)])}
        return rig.medians(runners | ({"peer": partial(rig.time, peer)} if peer else {}), rounds)

    read = ["agent-browser", "read", rig.url(path, "127.0.0.1")]
    yield "`fetch --markdown`", race(["fetch", "--markdown"], read)
    yield "`fetch --main`", race(["fetch", "--main"], read)
    yield "`browse --markdown`, cold", race(["browse", "--markdown"], rounds=5)


def verbs(rig, path):
    def race(own, peer=None, rounds=15, before=None):
        def runner(program, words, first):
            if first:
                rig.time([*program, *first])
            return rig.time([*program, *words])

        runners = {"own": partial(runner, ["harnery", "session"], own, before)}
        if peer:
            runners["peer"] = partial(runner, ["agent-browser"], peer, before)
        return rig.medians(runners, rounds, rest=0.05)

    url, upload = rig.url(path), str(Path("www", path).resolve())
    rig.time(["harnery", "session", "open", *rig.pins, url], ["agent-browser", "open", url])
    try:
        yield "`goto`", race(["goto", url], ["open", url], 7)
        yield "`text`", race(["text"], ["get", "text", "body"])
        yield "`html`", race(["html"], ["get", "html", "html"])
        yield "`markdown`", race(["markdown"], ["read"], 7)
        yield "`links`", race(["links"])
        yield "`snapshot`", race(["snapshot"], ["snapshot"], 5)
        yield "`snapshot --find`", race(["snapshot", "--find", "example"], rounds=5)
        for words in (["click", "#go"], ["hover", "#go"], ["fill", "#field", "hello"], ["type", "#field", "hello"],
                      ["press", "End"], ["select", "#menu", "b"], ["upload", "#file", upload],
                      ["download", "#save", "./saved"], ["wait", "--text", "Next topic"], ["eval", "document.title"]):
            yield f"`{words[0]}`", race(words, words)
        yield "`check`", race(["check", "#box"], ["check", "#box"], before=["uncheck", "#box"])
        yield "`scroll`", race(["scroll", "down"], ["scroll", "down"], before=["scroll", "up"])
        yield "`screenshot`", race(["screenshot", "a.png"], ["screenshot", "./b.png"], 7)
    finally:
        rig.time(["harnery", "session", "close"], ["agent-browser", "close"])


class ToolServer:
    def __init__(self, rig, *words):
        self.process = subprocess.Popen(words, env=rig.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.DEVNULL)
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        self.send(id=time.monotonic_ns() % 2**50, method=method, params=params)
        return next(reply for reply in map(json.loads, self.process.stdout) if "method" not in reply)["result"]

    def time(self, tool, **arguments):
        start = time.perf_counter()
        result = self.ask("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return (time.perf_counter() - start) * 1000


def tools(rig, path):
    launch = {"executablePath": rig.programs["chromium"], "headless": True, "chromiumSandbox": os.geteuid() != 0,
              "args": ["--host-resolver-rules=MAP * 127.0.0.1"]}
    Path("playwright.json").write_text(json.dumps({"browser": {"isolated": True, "launchOptions": launch}}))
    programs = (
        [rig.programs["harnery"], "mcp", *rig.pins],
        [TOOLS / "mcp/python/bin/mcp-server-fetch", "--ignore-robots-txt", "--allow-private-ips"],
        [TOOLS / "mcp/node_modules/.bin/playwright-mcp", "--config", "playwright.json"],
    )

    def race(own, peer=None, rounds=7):
        return rig.medians({"own": own} | ({"peer": peer} if peer else {}), rounds, rest=0.05)

    with ExitStack() as stack:
        own, fetch, playwright = (stack.enter_context(ToolServer(rig, *words)) for words in programs)
        url, whole = rig.url(path), 10**8
        read, steps = partial(own.time, "read", url=url, main=True), lambda it: partial(own.time, "browser", steps=it)
        yield "Tool `read`", race(read, partial(fetch.time, "fetch", url=rig.url(path, "127.0.0.1"), max_length=20_000), 3)
        yield "Tool `read`, the rest", race(partial(read, offset=10_000), rounds=30)
        yield "Tool `read`, in a browser", race(partial(read, browser=True))
        yield "Tool `browser`, `goto --snapshot`", race(steps(f"goto {url} --snapshot --max-chars {whole}"),
                                                        partial(playwright.time, "browser_navigate", url=url), 5)
        yield "Tool `browser`, `snapshot`", race(steps(f"snapshot --max-chars {whole}"),
                                                 partial(playwright.time, "browser_snapshot"), 5)


def housekeeping(rig, scale):
    """With 100 sites, log lines and cookies for each unit of the scale."""
    count, env = 100 * scale, {"HARNERY_HOME": str(rig.folder / f"scale{scale}")}
    Path("list").write_text("\n".join(rig.url("1k", f"site{n}.com") for n in range(count)))
    Path("jar.txt").write_text("".join(f"site{n}.com\tFALSE\t/\tFALSE\t0\tid\t{n:040}\n" for n in range(count)))
    fill = ["harnery", "fetch", *rig.pins, "--urls", "list"]
    rig.time(fill, env={**env, "HARNERY_PACE_MIN_MS": "3600000", "HARNERY_PACE_MAX_MS": "3600000"})

    def time_of(*words):
        return rig.medians({"own": partial(rig.time, ["harnery", *words], env=env)}, 15)

    for words in (["cookies", "import", "jar.txt"], ["cookies", "ls"], ["cookies", "export"],
                  ["cookies", "clear", "site1.com"], ["pace", "ls"], ["pace", "log"],
                  ["pace", "wait", "example.com"], ["pace", "forget", "site1.com"], ["session", "ls"]):
        yield f"`{words[0]} {words[1]}`", time_of(*words)
    yield "`generate`", time_of("generate", "share")
    with ToolServer(rig, "env", f"HARNERY_HOME={env['HARNERY_HOME']}", rig.programs["harnery"], "mcp") as server:
        yield "Tool `pace`", rig.medians({"own": partial(server.time, "pace")}, 15)
