"""Four real apps on loopback, behind one nginx that logs what arrives."""

import base64
import io
import json
import os
import shutil
import smtplib
import socket
import subprocess
import sys
import tarfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig import TOOLS, free_port, sh

USER, PASSWORD = "ada", "correct-horse-9"
HOSTS = {"Gitea": "example.com", "Verdaccio": "example.org", "Wagtail": "example.net", "Mailpit": "example.edu"}
FRUIT = ["apple", "banana", "cherry", "damson"]

NGINX = """daemon off; master_process off; pid apps.pid; events {{}}
http {{
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    log_format arrivals '$msec $request_time $host $status $request_method $uri';
    access_log apps.log arrivals;
    map $request_method $writer {{ GET ""; default $host; }}
    limit_req_zone $writer zone=writes:1m rate=30r/m; limit_req_status 429;
    proxy_http_version 1.1; proxy_buffering off;
    proxy_set_header Host $http_host; proxy_set_header Upgrade $http_upgrade;
    proxy_set_header Connection $http_connection;
    {servers}
}}"""
SERVER = """server {{
    listen 127.0.0.1:{port}; server_name {host};
    location / {{ proxy_pass http://127.0.0.1:{inner}; }}
    location /ada/banana/action/ {{ limit_req zone=writes; proxy_pass http://127.0.0.1:{inner}; }}
}}"""

GITEA = """I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {inner}
ROOT_URL = {url}
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""
VERDACCIO = """storage: ./storage
auth: {htpasswd: {file: ./htpasswd}}
uplinks: {}
web: {gravatar: false, rateLimit: {max: 1000000}}
userRateLimit: {max: 1000000}
packages: {'**': {access: $all, publish: $authenticated}}
log: {type: stdout, level: error}
"""
WAGTAIL = """from .dev import *
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
"""
WAGTAIL_DATA = f"""
from django.contrib.auth.models import User
from home.models import HomePage
User.objects.create_superuser({USER!r}, password={PASSWORD!r})
home = HomePage.objects.get()
for fruit in {FRUIT}:
    home.add_child(instance=HomePage(title=fruit + ' harvest'))
"""


def install():
    if not (TOOLS / "apps/conda").exists():
        sh("micromamba", "create", "-qy", "-p", TOOLS / "apps/conda", "-c", "conda-forge", "gitea=1.25", "mailpit=1.30")
    if not (TOOLS / "apps/node_modules").exists():
        sh("npm", "install", "--silent", "--prefix", TOOLS / "apps", "verdaccio@6.8")
    if not (TOOLS / "apps/python").exists():
        sh(sys.executable, "-m", "venv", TOOLS / "apps/python")
        sh(TOOLS / "apps/python/bin/pip", "install", "-q", "wagtail~=8.1")


class Apps:
    def __enter__(self):
        install()
        self.port, self.running = free_port(), []
        self.inner = {app: free_port() for app in HOSTS}
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda start: start(), (self.gitea, self.verdaccio, self.wagtail, self.mailpit, self.nginx)))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for server in self.running:
            server.terminate()
            server.wait()

    def url(self, app, path=""):
        return f"http://{HOSTS[app]}:{self.port}/{path}"

    def arrivals(self, app, since):
        """The time, status, method and path of each request that has arrived and been answered."""
        lines = (line.split(" ", 5) for line in Path("apps.log").read_text().splitlines())
        found = [(float(end) - float(took), *rest) for end, took, host, *rest in lines if host == HOSTS[app]]
        return sorted(arrival for arrival in found if arrival[0] >= since)

    def serve(self, port, *words, **options):
        self.running.append(subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options))
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.1)
        raise SystemExit(f"{words[0]} did not start")

    def call(self, app, method, path, body, authorization=None):
        basic = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        headers = {"Content-Type": "application/json", "Authorization": authorization or basic}
        url = f"http://127.0.0.1:{self.inner[app]}/{path}"
        request = urllib.request.Request(url, json.dumps(body).encode(), headers, method=method)
        return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))

    def gitea(self):
        home = Path("gitea").resolve()
        (home / "custom/conf").mkdir(parents=True)
        (home / "custom/conf/app.ini").write_text(GITEA.format(inner=self.inner["Gitea"], url=self.url("Gitea")))
        gitea, env = [TOOLS / "apps/conda/bin/gitea", "--work-path", home], {**os.environ, "HOME": str(home)}
        sh(*gitea, "migrate", env=env, capture_output=True)
        sh(*gitea, "admin", "user", "create", "--username", USER, "--password", PASSWORD, "--email", "ada@example.com",
           "--must-change-password=false", env=env, capture_output=True)
        self.serve(self.inner["Gitea"], *gitea, "web", env=env)
        for fruit in FRUIT:
            self.call("Gitea", "POST", "api/v1/user/repos", {"name": fruit, "auto_init": True})
            self.call("Gitea", "POST", f"api/v1/repos/{USER}/apple/issues", {"title": f"Pick the {fruit}", "body": "Soon"})

    def verdaccio(self):
        Path("verdaccio").mkdir()
        Path("verdaccio/config.yaml").write_text(VERDACCIO)
        port = self.inner["Verdaccio"]
        self.serve(port, TOOLS / "apps/node_modules/.bin/verdaccio", "-c", "verdaccio/config.yaml", "-l", f"127.0.0.1:{port}")
        account = {"name": USER, "password": PASSWORD}
        token = self.call("Verdaccio", "PUT", f"-/user/org.couchdb.user:{USER}", account, "Bearer none")["token"]
        for fruit in FRUIT:
            packed = io.BytesIO()
            tarfile.open(fileobj=packed, mode="w:gz").close()
            file, readme = f"{fruit}-1.0.0.tgz", f"How to grow the {fruit}"
            version = {"name": fruit, "version": "1.0.0", "description": f"A ripe {fruit}", "readme": readme,
                       "dist": {"tarball": self.url("Verdaccio", f"{fruit}/-/{file}")}}
            data = {"data": base64.b64encode(packed.getvalue()).decode(), "length": packed.tell()}
            package = {"name": fruit, "readme": readme, "versions": {"1.0.0": version},
                       "dist-tags": {"latest": "1.0.0"}, "_attachments": {file: data}}
            self.call("Verdaccio", "PUT", fruit, package, f"Bearer {token}")

    def wagtail(self):
        programs = TOOLS / "apps/python/bin"
        sh(programs / "wagtail", "start", "cms", capture_output=True)
        Path("cms/cms/settings/bench.py").write_text(WAGTAIL)
        manage, settings = [programs / "python", "cms/manage.py"], "--settings=cms.settings.bench"
        for words in (["migrate"], ["shell", "-c", WAGTAIL_DATA], ["update_index"]):
            sh(*manage, *words, settings, capture_output=True)
        port = self.inner["Wagtail"]
        self.serve(port, *manage, "runserver", "--noreload", settings, f"127.0.0.1:{port}")

    def mailpit(self):
        port, smtp = self.inner["Mailpit"], free_port()
        self.serve(smtp, TOOLS / "apps/conda/bin/mailpit", "--disable-version-check", "--smtp-disable-rdns",
                   "--database", "mailpit.db", "--listen", f"127.0.0.1:{port}", "--smtp", f"127.0.0.1:{smtp}")
        with smtplib.SMTP("127.0.0.1", smtp, local_hostname="localhost") as mail:
            for fruit in FRUIT:
                letter = f"From: farm@example.com\r\nTo: ada@example.com\r\nSubject: Your {fruit}\r\n\r\nThe {fruit} is ripe"
                mail.sendmail("farm@example.com", "ada@example.com", letter)

    def nginx(self):
        servers = "".join(SERVER.format(port=self.port, host=host, inner=self.inner[app]) for app, host in HOSTS.items())
        Path("apps.conf").write_text(NGINX.format(servers=servers))
        nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        self.serve(self.port, nginx, "-e", "error.log", "-p", Path.cwd(), "-c", "apps.conf")
