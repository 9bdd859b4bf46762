"""An OpenAI-compatible server on loopback that plays a script, and can fail on cue."""

import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from langchain_core.messages import AIMessage

from scripted import Script, count, vector


@dataclass
class Refuse(Exception):
    status: int
    message: str = "It went wrong"
    code: str | None = None
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})


@dataclass
class Break(Exception):
    how: str  # "drop", "cut" or "hang"


@dataclass
class Served:
    text: str
    body: dict
    began: float
    ended: float
    sent: int
    received: int
    reply: str


class Server(ThreadingHTTPServer):
    """`gate(body)` sees each chat request first, and may raise Refuse or Break."""

    daemon_threads = True
    request_queue_size = 512
    count_input = staticmethod(count)

    def __init__(
        self, script=None, *, gate=None, delay=0.0, usage=True, models=("test-model",), words_a_chunk=8
    ):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.gate, self.delay, self.usage = script or Script(), gate, delay, usage
        self.models, self.words_a_chunk = models, words_a_chunk
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.served, self.embedded, self.keys = [], [], [], set()
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients are killed and cancelled on purpose."""

    @property
    def tokens(self):
        return sum(call.sent + call.received for call in self.served) + sum(map(count, self.embedded))

    @property
    def env(self):
        return {
            "OPENAI_BASE_URL": self.url,
            "CONVENER_MODEL": self.models[0],
            "CONVENER_EMBEDDINGS": "text-embedding-3-small",
        }


class Ollama(Server):
    """Only its count of tokens shows that it has cut a prompt to its context."""

    def __init__(self, script, context, tells=True):
        super().__init__(script)
        self.RequestHandlerClass, self.context, self.tells = OllamaHandler, context, tells


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send(
            200, {"object": "list", "data": [{"id": name, "object": "model"} for name in self.server.models]}
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        body["key"] = self.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            self.embed(body) if self.path.endswith("/embeddings") else self.chat(body)
        except Refuse as refusal:
            self.send(
                refusal.status, {"error": {"message": refusal.message, "code": refusal.code}}, refusal.headers
            )
        except Break as fault:
            if fault.how == "cut":
                self.send_events([self.chunk(body, {"content": "This breaks o"})], done=False)
            if fault.how == "hang":
                self.server.closing.wait(60)
            self.close_connection = True

    def embed(self, body):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        self.server.embedded += texts
        data = [{"index": at, "embedding": vector(text)} for at, text in enumerate(texts)]
        self.send(200, {"data": data, "usage": {"prompt_tokens": sum(map(count, texts))}})

    def chat(self, body):
        server, began = self.server, time.monotonic()
        server.requests.append(body)
        if any(
            not re.fullmatch(r"[A-Za-z0-9_-]+", message.get("name", "ok")) for message in body["messages"]
        ):
            raise Refuse(400, "Invalid 'messages.name'")
        if server.gate:
            server.gate(body)
        text = "\n".join(str(message.get("content") or "") for message in body["messages"])
        reply = server.script(text, body)
        reply = reply if isinstance(reply, AIMessage) else AIMessage(reply)
        content, finish = reply.text, reply.response_metadata.get("finish_reason", "stop")
        limit = body.get("max_completion_tokens") or body.get("max_tokens")
        if limit and count(content) > limit:
            content, finish = content.encode()[: (limit - 1) * 4].decode(errors="ignore"), "length"
        calls = [
            {
                "index": at,
                "id": c["id"],
                "type": "function",
                "function": {"name": c["name"], "arguments": json.dumps(c["args"])},
            }
            for at, c in enumerate(reply.tool_calls)
        ]
        time.sleep(server.delay)
        sent, received = server.count_input(text), count(content)
        server.served.append(Served(text, body, began, time.monotonic(), sent, received, content))
        usage = {
            "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
        }
        usage, finish = usage if server.usage else {}, "tool_calls" if calls else finish
        if not body.get("stream"):
            message = {"role": "assistant", "content": content} | ({"tool_calls": calls} if calls else {})
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            return self.send(
                200, self.chunk(body, {}) | {"object": "chat.completion", "choices": choices} | usage
            )
        pieces = re.findall(rf"(?:\S+\s*|\s+){{1,{server.words_a_chunk}}}", content)
        deltas = [{"content": piece} for piece in pieces] + [{"tool_calls": calls}] * bool(calls)
        chunks = [*(self.chunk(body, delta) for delta in deltas), self.chunk(body, {}, finish)]
        if usage and body.get("stream_options"):
            chunks.append(self.chunk(body, {}) | {"choices": []} | usage)
        return self.send_events(chunks)

    def chunk(self, body, delta, finish=None):
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}
        return {
            "id": "c",
            "object": "chat.completion.chunk",
            "created": 0,
            "model": body["model"],
            "choices": [choice],
        }

    def send_events(self, chunks, done=True):
        events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n" * done
        self.send(200, events, {"Content-Type": "text/event-stream"})

    def send(self, status, content, headers=None):
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **(headers or {}),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)


class OllamaHandler(Handler):
    def do_GET(self):
        if self.path != "/api/ps" or not self.server.tells:
            return self.send(404, "404 page not found")
        return self.send(
            200, {"models": [{"name": "test-model:latest", "context_length": self.server.context}]}
        )

    def send_events(self, chunks, done=True):
        usage = chunks[-1]["usage"]
        usage["prompt_tokens"] = min(usage["prompt_tokens"], self.server.context)
        super().send_events([chunk | {"system_fingerprint": "fp_ollama"} for chunk in chunks], done)
