"""Serves the documentation page and its JSON on a loopback address. No other file is served."""

from __future__ import annotations

import ipaddress
import socket
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from minidbt.errors import UsageError

_TYPES = {
    "index.html": "text/html; charset=utf-8",
    "manifest.json": "application/json",
    "catalog.json": "application/json",
}


def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _without_port(host_header: str) -> str:
    if host_header.startswith("["):  # IPv6, as in [::1]:8080
        return host_header[1:].partition("]")[0]
    return host_header.partition(":")[0]


class DocsServer(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, folder: Path, host: str, port: int) -> None:
        if not _is_loopback(host):
            hint = "To share the docs, publish index.html: it needs no other file."
            raise UsageError(f"--host must be a loopback address such as 127.0.0.1, not '{host}'.", hint=hint)
        self.folder = folder
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except (OSError, OverflowError) as error:
            reason = getattr(error, "strerror", None) or "there is no such port"
            raise UsageError(
                f"Cannot serve on port {port}: {reason}.", hint="Choose another with --port."
            ) from None
        url_host = f"[{host}]" if ":" in host else host
        self.url = f"http://{url_host}:{self.server_address[1]}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that hangs up is not worth a traceback."""


class _Handler(BaseHTTPRequestHandler):
    server: DocsServer

    def do_GET(self) -> None:
        # Against DNS rebinding: a site whose name resolves to this address must not read the project.
        if not _is_loopback(_without_port(self.headers.get("Host", ""))):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        name = self.path.partition("?")[0].removeprefix("/") or "index.html"
        if name not in _TYPES or not (self.server.folder / name).is_file():
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        body = (self.server.folder / name).read_bytes()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", _TYPES[name])
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass
