"""harnery against other tools."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bare_browser import BareBrowser
from rig import heading, ms, row


def report(work, medians):
    own, floor = medians.pop("harnery"), medians.pop("bare", None)
    fastest = min(medians.values())
    peers = ", ".join(f"{name} {ms(time)}" for name, time in sorted(medians.items(), key=lambda peer: peer[1]))
    row(work, ms(own), peers, f"{fastest / own:.2f}x", f"{ms(floor)}, {fastest / floor:.2f}x" if floor else "")


def fetch(rig):
    def race(work, path, rounds, scheme="http", peers=("wget", "xh", "curl")):
        url = rig.url(path, "127.0.0.1", scheme)
        Path("url").write_text(url)
        commands = {
            "bare": ["bare", "url"],
            "harnery": ["harnery", "fetch", *rig.pins, rig.url(path, scheme=scheme)],
            "wget": ["wget", "-q", "-O-", "--compression=auto", "--no-hsts", "--ca-certificate=bundle.pem", url],
            "xh": ["xh", "--ignore-stdin", "--body", url],
            "curl": ["curl", "-sf", "--compressed", url],
        }
        report(work, rig.medians({name: partial(rig.time, commands[name]) for name in ("harnery", *peers)}, rounds))

    heading("Work", "harnery", "Peers", "Against the fastest", "Floor")
    race("40 KB, HTTP", "40k", 300, peers=["wget", "xh", "curl", "bare"])
    race("40 KB, HTTPS", "40k", 100, "https")
    race("5 MB", "5m", 50)
    race("5 MB, HTTPS", "5m", 30, "https")
    race("5 MB in gzip", "gzip", 30)
    race("5 MB in brotli", "br", 30, peers=["xh"])
    race("500 MB", "500m", 15)
    lists(rig)
    print(f"\nA 1 GB body streams in {rig.peak_mb(['harnery', 'fetch', *rig.pins, rig.url('1g')]):.1f} MB.")


def lists(rig):
    def race(work, path, count, rounds, scheme="http", saves=False):
        urls = [rig.url(f"{path}?{n}", "127.0.0.1", scheme) for n in range(count)]
        Path("urls").write_text("\n".join(urls))
        Path("curl-urls").write_text("".join(f"url={url}\n" + f"output={n}\n" * saves for n, url in enumerate(urls)))
        commands = {"harnery": ["harnery", "fetch", "--urls", "urls"], "curl -Z": ["curl", "-sfZ", "-K", "curl-urls"]}
        if scheme == "http" and not saves:
            commands["bare"] = ["bare", "urls"]
        run = into_new_folder if saves else rig.time
        report(work, rig.medians({name: partial(run, words) for name, words in commands.items()}, rounds))

    def into_new_folder(words):
        with TemporaryDirectory(dir=".") as folder:
            took = rig.time([*words, "--output-dir", folder])
            assert any(Path(folder).iterdir()), f"{words} saved nothing"
        return took

    race("5,000 pages of 1 KB", "1k", 5000, 51)
    race("5,000 pages of 1 KB, HTTPS", "1k", 5000, 15, "https")
    race("5,000 pages of 1 KB, to files", "1k", 5000, 7, saves=True)
    race("3,000 pages of 40 KB", "40k", 3000, 15)
    race("100 pages of 5 MB", "5m", 100, 7)


def browser(rig):
    def session(*words):
        return ["harnery", "session", *words]

    def agent(*words):
        return ["agent-browser", *words]

    def race(work, own, theirs, rounds=30, before=None, floor=None):
        def runner(side, commands):
            if before:
                rig.time(before[side])
            return rig.time(*commands)

        runners = {"harnery": partial(runner, 0, [own]), "agent-browser": partial(runner, 1, theirs)}
        if floor:
            runners["bare"] = partial(rig.time_as_process, floor)
        # The rest lets one browser finish its background work before the other is timed.
        report(work, rig.medians(runners, rounds, rest=0.1 if rounds > 10 else 0.5))

    def goto(path):
        return session("goto", rig.url(path)), agent("open", rig.url(path))

    heading("Work", "harnery", "Peer", "Against it", "Floor")
    page, text = rig.url("rows50"), agent("get", "text", "body")
    race("`browse`, cold, to text", ["harnery", "browse", *rig.pins, page], [agent("open", page), text, agent("close")], 10)
    bare = BareBrowser(rig)
    try:
        rig.time(session("open", *rig.pins, page), agent("open", page))
        for work, path in {"`goto`, 40 KB with 50 assets": "article", "`goto`": "rows50"}.items():
            own, theirs = goto(path)
            race(work, own, [theirs], 50, floor=partial(bare.goto, rig.url(path)))
        race("`text`", session("text"), [text], 100, floor=bare.text)
        race("`click`", session("click", "#go"), [agent("click", "#go")], 100, floor=partial(bare.click, "#go"))
        fill = ["fill", "#q", "hello"]
        race("`fill`", session(*fill), [agent(*fill)], 100, floor=partial(bare.fill, *fill[1:]))
        race("`screenshot`", session("screenshot", "a.png"), [agent("screenshot", "./b.png")], 50, floor=bare.screenshot)
        for rows, rounds in {50: 30, 700: 10, 7000: 3}.items():
            rig.time(*goto(f"rows{rows}"))
            race(f"`snapshot`, {rows} rows", session("snapshot"), [agent("snapshot")], rounds)
        for rows, rounds in {50: 20, 700: 7}.items():
            work = f"first `snapshot` after a load, {rows} rows"
            race(work, session("snapshot"), [agent("snapshot")], rounds, before=goto(f"rows{rows}"))
        rig.time(*goto("5m"))
        bare.goto(rig.url("5m"))
        race("`text`, 5 MB page", session("text"), [text], 9, floor=bare.text)
    finally:
        bare.close()
        rig.time(session("close"), agent("close"))
