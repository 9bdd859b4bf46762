"""API keys for a server. CONVENER_API_KEYS holds them as NAME:KEY,NAME:KEY. With none, nobody gets in."""

import os
import secrets

from langgraph_sdk import Auth

auth = Auth()
KEYS = dict(
    entry.strip().split(":", 1)
    for entry in os.environ.get("CONVENER_API_KEYS", "").split(",")
    if ":" in entry
)


@auth.authenticate
async def authenticate(headers):
    given = headers.get("authorization") or headers.get(b"authorization", b"").decode()
    for name, key in KEYS.items():
        if key and secrets.compare_digest(given.encode(), f"Bearer {key}".encode()):
            return {"identity": name}
    raise Auth.exceptions.HTTPException(status_code=401, detail="Send Authorization: Bearer KEY.")
