"""A panel's events behind a web endpoint: uvicorn web_endpoint:app, then GET /panel?topic=..."""

import json

from convener.graphs import InputError, RunError, build_panel
from starlette.applications import Starlette
from starlette.responses import StreamingResponse
from starlette.routing import Route

panel = build_panel()  # one compiled graph serves every request


async def discuss(request):
    async def events():  # when the client goes away this is cancelled, and so is the model call
        try:
            async for event in panel.astream(
                {"topic": request.query_params.get("topic")}, stream_mode="custom"
            ):
                yield f"data: {json.dumps(event)}\n\n"
        except (InputError, RunError) as error:
            yield f"event: error\ndata: {json.dumps(str(error))}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


app = Starlette(routes=[Route("/panel", discuss)])
