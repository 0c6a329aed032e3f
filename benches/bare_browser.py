"""The floor under the session's verbs: the fewest DevTools calls that do each, with no gate."""

import fcntl
import json
import os
from pathlib import Path

# Stands in for Chromium, and writes down the flags that harnery gives it.
SPY = '#!/bin/sh\nprintf "%s\\n" "$@" > "$HOME/flags"\n'


def harnerys_flags(rig):
    spy = rig.folder / "spy"
    spy.write_text(SPY)
    spy.chmod(0o755)
    rig.time(["harnery", "browse", *rig.pins, "about:blank"], env={"CHROME": str(spy)}, code=1)
    return [flag for flag in Path("flags").read_text().splitlines() if not flag.startswith("--user-data-dir")]


class BareBrowser:
    def __init__(self, rig):
        (their_input, self.commands), (self.messages, their_output) = os.pipe(), os.pipe()
        # Out of the way first, in case one of them is 3 or 4 already.
        theirs = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (their_input, their_output)]
        words = ["chromium", *harnerys_flags(rig), f"--user-data-dir={rig.folder}/bare"]
        self.pid = rig.spawn(words, also=[(os.POSIX_SPAWN_DUP2, end, 3 + n) for n, end in enumerate(theirs)])
        for end in (their_input, their_output, *theirs):
            os.close(end)
        self.sent, self.unread, self.session = 0, b"", {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        self.call("Page.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=1280, height=720, deviceScaleFactor=0, mobile=False)

    def close(self):
        os.close(self.commands)
        os.waitpid(self.pid, 0)

    def send(self, method, **params):
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")

    def until(self, field, value):
        while True:
            pieces = [self.unread]
            while b"\0" not in pieces[-1]:
                pieces.append(os.read(self.messages, 1 << 16))
                assert pieces[-1], "Chromium has gone"
            text, _, self.unread = b"".join(pieces).partition(b"\0")
            if (message := json.loads(text)).get(field) == value:
                return message

    def call(self, method, **params):
        self.send(method, **params)
        return self.until("id", self.sent)["result"]

    def eval(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get("value")

    def goto(self, url):
        self.send("Page.navigate", url=url)
        self.until("method", "Page.loadEventFired")

    def text(self):
        self.eval("document.body.innerText")

    def click(self, selector):
        box = self.eval(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        point = {"x": box["x"] + 2, "y": box["y"] + 2, "button": "left", "clickCount": 1}
        self.send("Input.dispatchMouseEvent", type="mousePressed", **point)
        self.call("Input.dispatchMouseEvent", type="mouseReleased", **point)

    def fill(self, selector, text):
        self.eval(f"document.querySelector({json.dumps(selector)}).select()")
        self.call("Input.insertText", text=text)

    def screenshot(self):
        self.call("Page.captureScreenshot", optimizeForSpeed=True)
