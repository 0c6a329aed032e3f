#!/usr/bin/env python3
"""Scores a command's main content on the dev split of WCXB, by word F1.

    benches/extraction.py FOLDER COMMAND...
    benches/extraction.py ~/wcxb harnery fetch --main

FOLDER is a checkout of github.com/Murrough-Foley/web-content-extraction-benchmark (Murrough Foley,
CC BY 4.0). Each page is served on loopback, and COMMAND gets its URL as the last argument and
prints Markdown or text. Images and links' targets are removed before scoring.

Three hosts in ten are held back: don't look at their pages when you change a rule.
"""

import gzip
import json
import re
import subprocess
import sys
import threading
import zlib
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from statistics import mean
from urllib.parse import urlsplit

TARGET = r"\]\((?:\\.|[^\\()\s]|\((?:\\.|[^\\()\s])*\))*\)"
IMAGE = r"!\[(?:\\.|[^\\\]])*" + TARGET


def words(text):
    return Counter(re.findall(r"\w+", text.lower()))


def f1(markdown, reference):
    found = words(re.sub(TARGET, "]", re.sub(IMAGE, " ", markdown)))
    wanted = words(reference)
    total = found.total() + wanted.total()
    return 2 * (found & wanted).total() / total if total else 1.0


def part_of(url):
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    return "held back" if zlib.crc32(host.encode()) % 10 < 3 else "tuned on"


def type_of(page):
    label = (page.get("_internal") or {}).get("page_type", {})
    label = label if isinstance(label, str) else label.get("primary", "article")
    return "collection" if label == "category" else label


def serve(folder):
    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            body = gzip.decompress((folder / f"{Path(self.path).name}.html.gz").read_bytes())
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Pages)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def main(folder, *command):
    dev = Path(folder) / "dev"
    origin = serve(dev / "html")
    scores = defaultdict(list)
    for path in sorted((dev / "ground-truth").glob("*.json")):
        page = json.loads(path.read_bytes())
        reference = page["ground_truth"].get("main_content") or ""
        run = subprocess.run([*command, f"{origin}/{path.stem}"], stdout=subprocess.PIPE, check=True)
        score = f1(run.stdout.decode(), reference)
        # Some pages have no reference text, so that any output at all scores 0.
        groups = [type_of(page), "all with a reference"] if reference.strip() else []
        for group in ["all", *groups]:
            scores[part_of(page.get("url") or ""), group].append(score)
    if not scores:
        sys.exit(f"no pages in {dev}")
    for (part, group), values in sorted(scores.items()):
        print(f"{part:10} {group:21} {len(values):5} pages  F1 {mean(values):.3f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
