"""API keys for a server, and a space of their own for each caller.

CONVENER_API_KEYS holds the keys as NAME:KEY,NAME:KEY. With none, nobody gets in.
"""

import os
import secrets
from typing import Any
from urllib.parse import quote

from langgraph_sdk import Auth

Context = Auth.types.AuthContext


def read_keys(listed: str) -> dict[str, str]:
    """Each key's owner. One name may have two keys, while the old one is phased out."""
    owners: dict[str, str] = {}
    for number, entry in enumerate(filter(str.strip, listed.split(",")), 1):
        name, _, key = map(str.strip, entry.partition(":"))
        if not (name and key) or name == "anonymous" or key in owners:
            raise ValueError(
                f'CONVENER_API_KEYS, entry {number}: give NAME:KEY, with a key of its own and a name other than "anonymous".'
            )
        owners[key] = name
    return owners


auth = Auth()
OWNERS = read_keys(os.environ.get("CONVENER_API_KEYS", ""))


@auth.authenticate
async def authenticate(headers: dict[Any, Any]) -> Auth.types.MinimalUserDict:
    given = headers.get("authorization", "").encode() or headers.get(b"authorization", b"")
    for key, name in OWNERS.items():
        if secrets.compare_digest(given, f"Bearer {key}".encode()):
            return {"identity": name}
    raise Auth.exceptions.HTTPException(401, "Send Authorization: Bearer KEY.")


@auth.on
async def own_only(ctx: Context, value: Any) -> dict[str, Any]:
    """Threads, their runs, and crons are marked with their owner, and found by that mark alone."""
    mark = {"owner": _caller(ctx)}
    if (value.get("kwargs") or value.get("payload") or value).get("webhook"):
        raise Auth.exceptions.HTTPException(
            403, "This server calls no webhooks. Wait for the run, or stream it."
        )
    if ctx.action in ("create", "create_run", "update"):
        if value.get("metadata") is None:
            value["metadata"] = {}
        value["metadata"].update(mark)
    return mark


@auth.on.assistants
async def read_only(ctx: Context, value: Any) -> bool:
    """All callers share the graphs, so nobody may change them."""
    return bool(_caller(ctx)) and ctx.action in ("read", "search")


@auth.on.store
async def own_namespace(ctx: Context, value: Any) -> None:
    """Aegra does the same by itself, with the same prefix."""
    own, namespace = ("users", quote(_caller(ctx)).replace(".", "%2E")), tuple(value.get("namespace") or ())
    value["namespace"] = namespace if namespace[:2] == own else own + namespace


def _caller(ctx: Context) -> str:
    # `langgraph dev` takes anyone who sends Studio's header for a Studio user, with no key.
    if isinstance(ctx.user, Auth.types.StudioUser):
        raise Auth.exceptions.HTTPException(401, "Send Authorization: Bearer KEY, and no X-Auth-Scheme.")
    return ctx.user.identity
