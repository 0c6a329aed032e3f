"""Installs the programs, serves the pages, and times whole processes."""

import os
import platform
import random
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / "target" / "bench"

NGINX = """daemon off; master_process off; pid nginx.pid; events {{ worker_connections 4096; }}
http {{
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    default_type text/html; sendfile on; keepalive_requests 1000000; access_log off;
    log_format arrivals '$msec $host';
    server {{
        listen 127.0.0.1:{http} backlog=4096; listen 127.0.0.1:{https} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem; ssl_protocols TLSv1.2 TLSv1.3;
        root www;
        location /logged {{ access_log arrivals.log arrivals; return 200 ok; }}
        location /cookie {{ add_header Set-Cookie "n=$request_id"; return 200 ok; }}
        location /block {{ add_header Retry-After 86400 always; return 429; }}
        location /asset.js {{ add_header Cache-Control no-store; return 200 "let n$arg_n;"; }}
        location /asset.gif {{ add_header Cache-Control no-store; empty_gif; }}
        location ~ [.]css$ {{ default_type text/css; }}
        location /gzip {{ add_header Content-Encoding gzip; }}
        location /br {{ add_header Content-Encoding br; }}
    }}
}}"""


def sh(*words, **options):
    return subprocess.run([str(word) for word in words], check=True, **options)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def install():
    sh(ROOT / "scripts/need", "nginx=nginx-light", "wget=wget", "chromium=chromium", "curl=curl",
       "openssl=openssl", "brotli=brotli", "npm=npm", "/usr/bin/time=time")
    sh("cargo", "install", "--quiet", "--locked", "--force", "--path", ROOT, "--root", TOOLS,
       "--bin", "harnery", "--examples")
    if shutil.which("micromamba") and not (TOOLS / "conda").exists():
        sh("micromamba", "create", "-qy", "-p", TOOLS / "conda", "-c", "conda-forge", "curl", "xh")
    if not (TOOLS / "node_modules").exists():
        sh("npm", "install", "--silent", "--ignore-scripts", "--prefix", TOOLS, "agent-browser@0.41")
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    agent = TOOLS / f"node_modules/agent-browser/bin/agent-browser-{platform.system().lower()}-{machine}"
    agent.chmod(0o755)
    path = f"{TOOLS}/bin:{TOOLS}/conda/bin:{os.environ['PATH']}:/usr/sbin"
    found = {name: shutil.which(name, path=path) for name in ["harnery", "bare", "gate", "curl", "xh", "wget", "nginx", "chromium"]}
    if not found["xh"]:
        raise SystemExit("Please install xh, or micromamba to fetch it from conda-forge.")
    return {**found, "agent-browser": str(agent)}


def prose(size):
    words = random.Random(size)
    vocabulary = ["".join(words.choices("etaoinshrdlu", k=words.randint(2, 9))) for _ in range(3000)]
    text = "".join(f"<p>{' '.join(words.choices(vocabulary, k=60))}</p>\n" for _ in range(size // 300 + 1))
    return text[:size]


def table(rows):
    cells = "<tr><td>{0}<td><a href=/item/{0}>Item {0}</a><td>In stock since {0}<td><button>Buy</button>"
    body = "".join(cells.format(row) for row in range(rows))
    return f"<title>Shop</title><input id=q><button id=go>Go</button><table><tr><th>No<th>Item<th>Stock<th>{body}</table>"


def article():
    scripts = "".join(f"<script src=/asset.js?n={n}></script>" for n in range(10))
    images = "".join(f"<img src=/asset.gif?n={n}>" for n in range(40))
    return f"<title>Article</title>{scripts}{images}{prose(40_000)}"


class Rig:
    def __enter__(self):
        self.programs = install()
        self.folder = Path(tempfile.mkdtemp(prefix="bench-", dir="/tmp"))
        self.http, self.https = free_port(), free_port()
        self.pins = [f"--resolve=*:{port}:127.0.0.1" for port in (self.http, self.https, 80, 443)]
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "HARNERY_PACE_MAX_MS": "0",
            "SSL_CERT_FILE": str(self.folder / "bundle.pem"),
            "AGENT_BROWSER_EXECUTABLE_PATH": self.programs["chromium"],
            "AGENT_BROWSER_ARGS": "--host-resolver-rules=MAP * 127.0.0.1" + ",--no-sandbox" * (os.geteuid() == 0),
        }
        os.chdir(self.folder)
        self.write_site()
        Path("nginx.conf").write_text(NGINX.format(http=self.http, https=self.https))
        self.nginx = subprocess.Popen([self.programs["nginx"], "-e", "error.log", "-p", self.folder, "-c", "nginx.conf"])
        time.sleep(0.5)
        return self

    def __exit__(self, *_):
        self.nginx.terminate()
        self.nginx.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def write_site(self):
        www = Path("www")
        www.mkdir()
        pages = {"1k": prose(1000), "40k": prose(40_000), "5m": prose(5_000_000), "article": article()}
        for name, text in pages.items():
            (www / name).write_text(text)
        for rows in (50, 700, 7000):
            (www / f"rows{rows}").write_text(table(rows))
        for name, size in {"500m": 500_000_000, "1g": 1 << 30}.items():
            with open(www / name, "wb") as sparse:
                sparse.truncate(size)
        for name, packer in {"gzip": ["gzip", "-c"], "br": ["brotli", "-c", "-q", "5"]}.items():
            (www / name).write_bytes(sh(*packer, www / "5m", capture_output=True).stdout)
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
        sh(*request, "-subj", "/CN=Bench CA", "-keyout", "ca.key", "-out", "ca.pem", capture_output=True)
        sh(*request, "-subj", "/CN=example.com", "-keyout", "key.pem", "-out", "cert.pem", "-CA", "ca.pem",
           "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE",
           "-addext", "subjectAltName=DNS:example.com,IP:127.0.0.1", capture_output=True)
        system = Path("/etc/ssl/certs/ca-certificates.crt").read_text()
        Path("bundle.pem").write_text(system + Path("ca.pem").read_text())

    def url(self, path, host="example.com", scheme="http"):
        return f"{scheme}://{host}:{getattr(self, scheme)}/{path}"

    def spawn(self, words, env=None, also=()):
        quiet = [(os.POSIX_SPAWN_OPEN, fd, "/dev/null", os.O_RDWR, 0) for fd in (0, 1, 2)]
        program = self.programs.get(words[0], words[0])
        return os.posix_spawn(program, [program, *words[1:]], {**self.env, **(env or {})}, file_actions=[*quiet, *also])

    def time(self, *commands, env=None, code=0):
        """Milliseconds for the commands, one after another."""
        start = time.perf_counter()
        for words in commands:
            status = os.waitstatus_to_exitcode(os.waitpid(self.spawn(words, env), 0)[1])
            assert status == code, f"{words} exited {status}"
        return (time.perf_counter() - start) * 1000

    def time_as_process(self, work):
        """Milliseconds for a function, and for starting a program that does nothing."""
        start = time.perf_counter()
        self.time(["/bin/true"])
        work()
        return (time.perf_counter() - start) * 1000

    def peak_mb(self, words, env=None):
        self.time(["/usr/bin/time", "-f", "%M", "-o", "peak", self.programs[words[0]], *words[1:]], env=env)
        return int(Path("peak").read_text()) / 1000

    def medians(self, runners, rounds, rest=0):
        """Each runner returns milliseconds. They take turns, after a round to warm up."""
        times = {name: [] for name in runners}
        for _ in range(rounds + 1):
            for name, runner in runners.items():
                time.sleep(rest)
                times[name].append(runner())
        return {name: statistics.median(samples[1:]) for name, samples in times.items()}


def heading(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(value):
    return f"{value:.2f} ms" if value < 10 else f"{value:.1f} ms" if value < 100 else f"{value:.0f} ms"
