"""Addresses may hold tokens. These forms of them can be printed and locked."""

from __future__ import annotations

import re
from urllib.parse import unquote

from minidbt.resources.secrets import MASK, Secrets

_JINJA = r"\{\{.*?\}\}"
# `ssh://git@host` names a user; on the web, a lone user is usually a token.
_LOGIN = re.compile(rf"(?i)(https?://|\w://(?=[^/@]*:[^/@]*@))((?:{_JINJA}|[^/\s])*)@")
_QUERY = re.compile(rf"(://(?:{_JINJA}|[^?\s])*)\?((?:{_JINJA}|[^\s'])*)")


def public(text: str) -> str:
    """Without logins and queries, unless Jinja supplies them, and without the environment's secrets."""

    def login(found: re.Match[str]) -> str:
        templated = re.fullmatch(rf"(?:{_JINJA}|[^:])*:{_JINJA}|{_JINJA}(:x-oauth-basic)?", found[2])
        return found[0] if templated else found[1]

    def query(found: re.Match[str]) -> str:
        return found[0] if re.fullmatch(rf"([\w-]+=)?{_JINJA}", found[2]) else found[1]

    return _QUERY.sub(query, _LOGIN.sub(login, Secrets().mask(text)))


def scrubbed(message: str, address: str, shown: str) -> str:
    """Another program's message about `address`, with the address as `shown` and its login masked."""
    login = _LOGIN.search(address)
    message = message.replace(address, shown).replace(public(address), shown)
    credentials = login[2].split(":") if login else []
    for part in credentials:
        if len(part) > 3:
            message = message.replace(part, MASK).replace(unquote(part), MASK)
    return public(message)
