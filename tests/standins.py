"""Loopback stand-ins for OpenAI, Anthropic, Gemini, DeepSeek and Ollama. They play a script, and keep their rules.

A scripted AIMessage may have `tool_calls`, `invalid_tool_calls` and, in its `response_metadata`, `thinking`: the
tokens that it spends unseen. `served` has the counts of each call, with what the cache read and wrote.
"""

import base64
import json
import re
import time
import zlib
from dataclasses import dataclass

from langchain_core.messages import AIMessage

from scripted import count
from scripted_server import Break, Handler, Refuse, Served, Server

KEY = "key-very-secret"


@dataclass
class Answer(Served):
    read: int = 0
    written: int = 0
    thought: int = 0
    cut: bool = False
    calls: tuple = ()  # each an id, a name, and arguments as JSON


def need(condition, message):
    if not condition:
        raise Refuse(400, message)


def blocks_of(role, content, mark=None):
    """Each as its role, its text, and whether it is marked."""
    blocks = [{"text": content}] if isinstance(content, str) else content or []
    return [(role, block["text"], mark in block) for block in blocks if "text" in block]


class Provider(Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/embeddings"):
            return self.embed(body)
        self.server.requests.append(body)
        try:
            if self.server.gate:
                self.server.gate(body)
            return self.chat(body)
        except Refuse as refusal:
            self.server.refused.append(refusal.message)
            if refusal.status == 200:
                return self.events([{"type": "error", **self.error(refusal)}])
            return self.send(refusal.status, self.error(refusal), refusal.headers)
        except Break as fault:
            self.close_connection = True
            if fault.how == "ping":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
                while not self.server.closing.wait(0.05):
                    self.wfile.write(b": ping\n\n")

    def error(self, refusal):
        return {"error": {"message": refusal.message, "code": refusal.code}}

    def answer(self, body, messages, limit, shape, schema):
        """`messages` are lists of blocks. `shape` is all else that a cache entry depends on."""
        text = "\n".join("".join(block[1] for block in message) for message in messages)
        began, extras = time.monotonic(), [each for each in (schema, body.get("tools")) if each]
        reply = self.server.script(text, body)
        reply = reply if isinstance(reply, AIMessage) else AIMessage(reply)
        limit, content = limit or 10**9, reply.text
        thought = min(reply.response_metadata.get("thinking", 0), limit - 2)
        if over := count(content) + thought > limit:
            content = content.encode()[: (limit - thought - 1) * 4].decode(errors="ignore")
        calls = [(c["id"], c["name"], json.dumps(c["args"])) for c in reply.tool_calls]
        calls += [(c["id"], c["name"], c["args"]) for c in reply.invalid_tool_calls]
        size = len(json.dumps(extras)) * bool(extras)
        sent, digest, ends = self.server.count_input(text) + size // 4, hash(json.dumps([shape, extras])), []
        for role, words, marked in (block for message in messages for block in message):
            digest, size = hash((digest, role, words)), size + len(words.encode())
            ends.append((digest, size // 4, marked))
        read, written = self.cached(body, ends)
        cut = over or reply.response_metadata.get("finish_reason") == "length"
        answer = Answer(text, body, began, time.monotonic(), sent, count(content) + thought, content)
        vars(answer).update(read=read, written=written, thought=thought, cut=cut, calls=calls)
        self.server.served.append(answer)
        return answer

    def cached(self, body, ends):
        return 0, 0

    def use_cache(self, looked_up, marked):
        cache = self.server.cache
        read = max((tokens for digest, tokens, _ in looked_up if digest in cache), default=0)
        writes = {digest: tokens for digest, tokens, _ in marked if tokens >= self.server.least_cached}
        cache.update(writes)
        return read, max([read, *writes.values()]) - read

    def events(self, events):
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.send(200, text, {"Content-Type": "text/event-stream"})


class OpenAIHandler(Provider):
    MARK = "prompt_cache_breakpoint"

    def chat(self, body):
        reasons = bool(re.match(r"gpt-6.*astra|gpt-6\.\d-sol", body["model"]))
        effort = body.get("reasoning_effort") or body.get("reasoning", {}).get("effort")
        need(
            not (reasons and effort == "none"),
            "Unsupported value: 'reasoning_effort' does not support 'none'",
        )
        need(not (reasons and "temperature" in body), "Unsupported parameter: 'temperature'")
        need("max_tokens" not in body, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'")
        if self.path.endswith("/responses"):
            return self.respond(body, effort)
        need(effort == "none" or not body.get("tools"), "Function tools need /v1/responses with this model")
        messages = [blocks_of(m["role"], m["content"], self.MARK) for m in body["messages"]]
        limit, schema = body.get("max_completion_tokens"), body.get("response_format")
        answer = self.answer(body, messages, limit, [body["model"], effort], schema)
        usage = {
            "prompt_tokens": answer.sent,
            "completion_tokens": answer.received,
            "prompt_tokens_details": {"cached_tokens": answer.read, "cache_write_tokens": answer.written},
            "completion_tokens_details": {"reasoning_tokens": answer.thought},
        }
        last = self.chunk(body, {}) | {"choices": [], "usage": usage}
        return self.send_events([*self.chunks(body, answer), *[last] * ("stream_options" in body)])

    def chunks(self, body, answer):
        calls = [
            {"index": at, "id": id_, "type": "function", "function": {"name": name, "arguments": args}}
            for at, (id_, name, args) in enumerate(answer.calls)
        ]
        finish = "length" if answer.cut else "tool_calls" if calls else "stop"
        deltas = [{"content": answer.reply}, *[{"tool_calls": calls}] * bool(calls)]
        return [*(self.chunk(body, delta) for delta in deltas), self.chunk(body, {}, finish)]

    def respond(self, body, effort):
        kinds = [item["type"] for item in body["input"]]
        need("function_call" not in kinds or "reasoning" in kinds, "A function_call lacks its reasoning item")
        messages = [
            blocks_of(i.get("role"), i.get("content") or i.get("output"), self.MARK) for i in body["input"]
        ]
        schema = body.get("text", {}).get("format")
        answer = self.answer(body, messages, body.get("max_output_tokens"), [body["model"], effort], schema)
        text = {"type": "output_text", "text": answer.reply, "annotations": []}
        output = [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"},
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]},
            *(
                {"type": "function_call", "id": f"fc_{id_}", "call_id": id_, "name": name, "arguments": args}
                for id_, name, args in answer.calls
            ),
        ]
        status = "incomplete" if answer.cut else "completed"
        response = {
            "id": "resp_1", "object": "response", "created_at": 0, "model": body["model"], "output": output,
            "status": status, "incomplete_details": {"reason": "max_output_tokens"} if answer.cut else None,
            "text": body.get("text"),
            "usage": {
                "input_tokens": answer.sent, "output_tokens": answer.received,
                "total_tokens": answer.sent + answer.received,
                "input_tokens_details": {"cached_tokens": answer.read, "cache_write_tokens": answer.written},
                "output_tokens_details": {"reasoning_tokens": answer.thought},
            },
        }  # fmt: skip
        events = [{"type": "response.created", "response": response | {"output": []}}]
        for at, item in enumerate(output):
            events.append({"type": "response.output_item.added", "output_index": at, "item": item})
            if item["type"] == "message":
                place = {"output_index": at, "content_index": 0, "item_id": item["id"]}
                events.append({"type": "response.output_text.delta", "delta": answer.reply, **place})
            events.append({"type": "response.output_item.done", "output_index": at, "item": item})
        self.events([*events, {"type": f"response.{status}", "response": response}])

    def cached(self, body, ends):
        marks = [end for end in ends if end[2]]
        if body.get("prompt_cache_options", {}).get("mode") != "explicit":
            return self.use_cache(ends, [*marks[-3:], ends[-1]])
        return self.use_cache(marks[:2] + marks[-50:], marks[-4:])


class DeepSeekHandler(OpenAIHandler):
    def chat(self, body):
        for message in body["messages"]:
            need(
                message.get("reasoning_content") == ("Let me look." if "tool_calls" in message else None),
                "The `reasoning_content` in the thinking mode must be passed back to the API.",
            )
        messages = [blocks_of(m["role"], m["content"]) for m in body["messages"]]
        chunks = self.chunks(body, self.answer(body, messages, body["max_tokens"], None, None))
        if body["stream"]:
            thoughts = [
                self.chunk(body, {"reasoning_content": words}) for words in ("Let me ", "look.", None)
            ]
            return self.send_events(thoughts + chunks)
        message = {name: value for chunk in chunks for name, value in chunk["choices"][0]["delta"].items()}
        choice = {
            "index": 0,
            "finish_reason": "stop",
            "message": message | {"reasoning_content": "Let me look."},
        }
        return self.send(200, chunks[0] | {"choices": [choice]})


class AnthropicHandler(Provider):
    def error(self, refusal):
        kind = refusal.code or "invalid_request_error"
        return {"type": "error", "error": {"type": kind, "message": refusal.message}}

    def chat(self, body):
        thinks = not re.match(r"claude-\w+-4", body["model"])
        need(not thinks or body.get("temperature", 1) == 1, "temperature may only be set to 1")
        need(body["max_tokens"] <= (128_000 if thinks else 64_000), "max_tokens is above this model's most")
        need(json.dumps(body).count('"cache_control"') <= 4, "A maximum of 4 blocks with cache_control")
        messages = [blocks_of("system", body.get("system"), "cache_control")]

        def signature():
            return str(zlib.crc32(repr([body.get("tools"), [b[1] for m in messages for b in m]]).encode()))

        for message in body["messages"]:
            blocks = message["content"] if isinstance(message["content"], list) else []
            if thinks and any(block["type"] == "tool_use" for block in blocks):
                need(blocks[0].get("signature") == signature(), "Invalid or missing thinking block")
            messages.append(blocks_of(message["role"], message["content"], "cache_control"))
            messages += [
                [
                    ("tool", text, "cache_control" in block)
                    for _, text, _ in blocks_of("tool", block["content"])
                ]
                for block in blocks
                if block["type"] == "tool_result"
            ]
        need(all(block[1].strip() for m in messages for block in m), "text content blocks must be non-empty")
        schema = body.get("output_config", {}).get("format")
        answer = self.answer(body, messages, body["max_tokens"], body["model"], schema)
        signed = {"type": "signature_delta", "signature": signature()}
        parts = [({"type": "thinking", "thinking": "", "signature": ""}, signed)] * (
            thinks and bool(answer.calls)
        )
        parts += [({"type": "text", "text": ""}, {"type": "text_delta", "text": answer.reply})] * bool(
            answer.reply
        )
        parts += [
            (
                {"type": "tool_use", "id": id_, "name": name, "input": {}},
                {"type": "input_json_delta", "partial_json": args},
            )
            for id_, name, args in answer.calls
        ]
        usage = {
            "input_tokens": answer.sent - answer.read - answer.written,
            "output_tokens": answer.received,
            "cache_read_input_tokens": answer.read,
            "cache_creation_input_tokens": answer.written,
            "cache_creation": {"ephemeral_5m_input_tokens": answer.written, "ephemeral_1h_input_tokens": 0},
        }
        start = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        events = [{"type": "message_start", "message": start | {"usage": usage}}]
        for at, (block, delta) in enumerate(parts):
            events += [
                {"type": "content_block_start", "index": at, "content_block": block},
                {"type": "content_block_delta", "index": at, "delta": delta},
                {"type": "content_block_stop", "index": at},
            ]
        stop = self.server.cut_reason if answer.cut else "tool_use" if answer.calls else "end_turn"
        events.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage})
        self.events([*events, {"type": "message_stop"}])

    def cached(self, body, ends):
        marks = [at for at, end in enumerate(ends) if end[2]]
        looked_up = [end for at in marks for end in ends[max(0, at - 19) : at + 1]]
        return self.use_cache(looked_up, [ends[at] for at in marks])


class GeminiHandler(OpenAIHandler):
    """Its own API, and the OpenAI-compatible route. A refusal's code is the quota that was hit."""

    SIGNATURE = base64.b64encode(b"signed").decode()

    def error(self, refusal):
        details = [{"violations": [{"quotaId": refusal.code}]}, {"retryDelay": "0.1s"}] * bool(refusal.code)
        error = {
            "error": {
                "code": refusal.status,
                "message": refusal.message,
                "status": "FAILED",
                "details": details,
            }
        }
        return [error] if "/chat/" in self.path else error

    def chat(self, body):
        if "/chat/" in self.path:
            return self.compatible(body)
        messages = [blocks_of("system", body.get("systemInstruction", {}).get("parts"))]
        for content in body["contents"]:
            parts = content["parts"]
            for call in [part for part in parts if "functionCall" in part][:1]:
                need(
                    call.get("thoughtSignature") == self.SIGNATURE,
                    "Function call is missing a thought_signature",
                )
            results = [{"text": json.dumps(p["functionResponse"])} for p in parts if "functionResponse" in p]
            messages.append(blocks_of(content["role"], parts + results))
        config = body.get("generationConfig", {})
        answer = self.answer(
            body, messages, config.get("maxOutputTokens"), self.path, config.get("responseJsonSchema")
        )
        parts = [
            {"functionCall": {"name": name, "args": json.loads(args)}, "thoughtSignature": self.SIGNATURE}
            for _, name, args in answer.calls
        ]
        content = {"role": "model", "parts": parts or [{"text": answer.reply}]}
        usage = {
            "promptTokenCount": answer.sent,
            "candidatesTokenCount": answer.received - answer.thought,
            "thoughtsTokenCount": answer.thought,
            "cachedContentTokenCount": answer.read,
            "totalTokenCount": answer.sent + answer.received,
        }
        candidate = {"content": content, "finishReason": "MAX_TOKENS" if answer.cut else "STOP"}
        return self.send_events([{"candidates": [candidate], "usageMetadata": usage}], done=False)

    def compatible(self, body):
        limits = [body[name] for name in ("max_tokens", "max_completion_tokens") if name in body]
        need(len(limits) == 1, "max_tokens and max_completion_tokens cannot both be set")
        need(
            not any("tool_calls" in m for m in body["messages"]),
            "Function call is missing a thought_signature",
        )
        messages = [blocks_of(m["role"], m["content"]) for m in body["messages"]]
        answer = self.answer(body, messages, limits[0], body["model"], body.get("response_format"))
        usage = {
            "prompt_tokens": answer.sent,
            "completion_tokens": answer.received - answer.thought,
            "total_tokens": answer.sent + answer.received,
        }
        self.send_events([chunk | {"usage": usage} for chunk in self.chunks(body, answer)])

    def cached(self, body, ends):
        """It caches unasked and writes for free. Here only whole messages match."""
        return self.use_cache(ends, ends)[0], 0


class OllamaHandler(Provider):
    def error(self, refusal):
        return {"error": refusal.message}

    def do_GET(self):
        self.send(
            200, {"models": [{"name": name, "context_length": n} for name, n in self.server.loaded.items()]}
        )

    def chat(self, body):
        options = body.get("options", {})
        context = self.server.loaded[body["model"]] = min(options.get("num_ctx", 4096), self.server.context)
        messages = [blocks_of(m["role"], m.get("content")) for m in body["messages"]]
        answer = self.answer(body, messages, options.get("num_predict"), None, body.get("format"))
        if answer.sent > context:
            answer.sent = context // 2 + 2
        calls = [
            {"function": {"name": name, "arguments": json.loads(args)}} for _, name, args in answer.calls
        ]
        end = {"done": True, "done_reason": "length" if answer.cut else "stop", "eval_count": answer.received}
        lines = [
            {"message": {"role": "assistant", "content": answer.reply, "tool_calls": calls}, "done": False},
            {"message": {"role": "assistant", "content": ""}, "prompt_eval_count": answer.sent, **end},
        ]
        self.send(200, "".join(json.dumps({"model": body["model"]} | line) + "\n" for line in lines))


class StandIn(Server):
    """`env` points the provider's variables at it, and `model` is a name that goes there."""

    least_cached = 1024

    def __init__(self, script=None, *, gate=None, context=131_072):
        super().__init__(script, gate=gate)
        self.RequestHandlerClass, self.root = self.handler, self.url.removesuffix("/v1")
        self.cache, self.loaded, self.context, self.refused = {}, {}, context, []

    @property
    def env(self):
        return {name: value.format(root=self.root) for name, value in self.variables}


class OpenAI(StandIn):
    handler, model = OpenAIHandler, "openai:gpt-6-luna"
    variables = (("OPENAI_BASE_URL", "{root}/v1"), ("OPENAI_API_KEY", KEY))


class Responses(OpenAI):
    model = "openai:gpt-6-astra"  # it takes tools on Responses alone


class DeepSeek(OpenAI):
    handler, model = DeepSeekHandler, "openai:deepseek-reasoner"


class Anthropic(StandIn):
    handler, model, least_cached = AnthropicHandler, "anthropic:claude-sonnet-5-5", 512
    cut_reason = "max_tokens"
    variables = (("ANTHROPIC_BASE_URL", "{root}"), ("ANTHROPIC_API_KEY", KEY))


class Gemini(StandIn):
    handler, model, least_cached = GeminiHandler, "google_genai:gemini-3.8-flash", 4096
    variables = (("GOOGLE_GEMINI_BASE_URL", "{root}"), ("GOOGLE_API_KEY", KEY))


class Ollama(StandIn):
    handler, model = OllamaHandler, "ollama:llama3:8b"
    variables = (("OLLAMA_HOST", "{root}"),)
