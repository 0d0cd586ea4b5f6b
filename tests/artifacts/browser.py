"""Headless Chromium, driven over the pipe of its DevTools protocol."""

import json
import select
import shlex
import subprocess

TIMEOUT_SECONDS = 60


class Browser:
    def __init__(self, executable, profile):
        words = [
            executable, "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe",
            "--disable-background-networking", "--disable-component-update", "--no-first-run",
            "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}", "about:blank",
        ]  # fmt: skip
        # The protocol is spoken on descriptors 3 and 4.
        line = f"exec {shlex.join(words)} 3<&0 4>&1 </dev/null >/dev/null 2>&1"
        self._process = subprocess.Popen(line, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._unread = b""
        self._session = {}
        self._events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        self._process.terminate()
        self._process.communicate()

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while "id" not in (reply := self._receive()):
            self._events.append(reply)
        return reply["result"]

    def open(self, url):
        self._events.clear()
        self.call("Page.navigate", url=url)
        while not self._seen("Page.loadEventFired"):
            self._events.append(self._receive())

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent.trim())")

    def type(self, selector, text):
        self.value(f"document.querySelector({selector!r}).focus()")
        self.call("Input.insertText", text=text)

    def follow(self, selector):
        """Click a link within the page, and wait for the new view."""
        click = f"document.querySelector({selector!r}).dispatchEvent(new MouseEvent('click'))"
        self.value(f"new Promise(done => {{ addEventListener('hashchange', () => done()); {click} }})")

    @property
    def requests(self):
        return [params["request"]["url"] for params in self._seen("Network.requestWillBeSent")]

    @property
    def problems(self):
        return self._seen("Runtime.exceptionThrown") + self._seen("Log.entryAdded")

    def _seen(self, method):
        return [event["params"] for event in self._events if event["method"] == method]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], TIMEOUT_SECONDS)[0], "The browser is silent."
            chunk = self._process.stdout.raw.read(1 << 16)
            assert chunk, "The browser has ended."
            self._unread += chunk
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)
