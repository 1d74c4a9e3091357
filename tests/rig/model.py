"""A scripted model on loopback, speaking Anthropic Messages, OpenAI Chat Completions and Responses, and Gemini.

The last `SCRIPT:<name>` in the user's text picks a script. Each request that offers tools takes its next step:
`{"id", "tool", "args"}`, `{"id", "tool", "raw"}` for a free-form tool, or `{"text"}`.
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def conversation(body):
    return body.get("messages") or body.get("input") or body.get("contents") or []


def user_text(body):
    for message in conversation(body):
        if message.get("role") == "user" or message.get("type") == "agent_message":
            content = message.get("content", message.get("parts")) or []
            parts = [{"text": content}] if isinstance(content, str) else content
            yield from (part.get("text") or part.get("encrypted_content") or "" for part in parts)


def offers_tools(body):
    return body.get("tools") or any(item.get("type") == "additional_tools" for item in conversation(body))


class Model(ThreadingHTTPServer):
    def __init__(self, port, scripts, before_step):
        super().__init__(("127.0.0.1", port), Handler)
        self.scripts, self.before_step = scripts, before_step
        self.positions = dict.fromkeys(scripts, 0)
        self.requests = []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, body):
        names = re.findall(r"SCRIPT:(\w+)", "\n".join(user_text(body)))
        if not names or not offers_tools(body) or names[-1] not in self.scripts:
            return {"text": "<summary>A side request, such as a title or a compaction.</summary>"}
        with self.lock:
            name = names[-1]
            steps, position = self.scripts[name], self.positions[name]
            self.positions[name] += 1
            ids = [name, *(step.get("id") for step in steps)]
            after = ids[position] if position < len(ids) else None
            self.requests.append({"after": after, "time": time.monotonic(), "body": body})
            step = steps[position] if position < len(steps) else {"text": "done"}
            self.before_step(step)
            return step | {"call": f"call_{name}_{position}"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, text, kind="application/json", status=200):
        data = text.encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.send("{}", status=404)

    do_HEAD = do_GET

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or b"{}")
        path = self.path.split("?")[0]
        if path.endswith("/messages"):
            self.send(anthropic(self.server.next_step(body), body), "text/event-stream")
        elif path.endswith("/chat/completions"):
            self.send(chat(self.server.next_step(body)), "text/event-stream")
        elif path.endswith("/responses"):
            self.send(responses(self.server.next_step(body)), "text/event-stream")
        elif path.endswith(":streamGenerateContent"):
            body["model"] = path.rpartition("/")[2].partition(":")[0]
            self.send(f"data: {gemini(self.server.next_step(body))}\n\n", "text/event-stream")
        elif path.endswith(":generateContent"):
            self.send(gemini(self.server.next_step(body)))
        elif path.endswith(("/count_tokens", ":countTokens")):
            self.send('{"input_tokens": 100, "totalTokens": 100}')
        else:
            self.send("{}", status=404)


def anthropic(step, body):
    message = {"id": f"msg_{time.monotonic_ns()}", "type": "message", "role": "assistant", "model": body["model"]}
    message |= {"content": [], "stop_reason": None, "usage": {"input_tokens": 100, "output_tokens": 1}}
    if "tool" in step:
        block = {"type": "tool_use", "id": step["call"], "name": step["tool"], "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step["args"])}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}, "end_turn"
    events = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]
    return named(events)


def named(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def chat(step):
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["args"])}
        call = {"index": 0, "id": step["call"], "type": "function", "function": function}
        delta, stop = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, stop = {"content": step["text"]}, "stop"
    chunk = {"id": "chunk", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
    events = [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
    ]
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"


def responses(step):
    if "tool" in step:
        given = {"input": step["raw"]} if "raw" in step else {"arguments": json.dumps(step["args"])}
        item = {"type": "custom_tool_call" if "raw" in step else "function_call", "call_id": step["call"], **given}
        item |= {"name": step["tool"]} | ({"namespace": step["namespace"]} if "namespace" in step else {})
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["text"]}]}
        item["id"] = f"msg_{time.monotonic_ns()}"
    response = {"id": f"resp_{time.monotonic_ns()}"}
    usage = {"input_tokens": 100, "output_tokens": 5, "total_tokens": 105}
    return named(
        [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]
    )


def gemini(step):
    call = "tool" in step and {"id": step["call"], "name": step["tool"], "args": step["args"]}
    content = {"role": "model", "parts": [{"functionCall": call} if call else {"text": step["text"]}]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 5, "totalTokenCount": 105}
    return json.dumps(
        {"candidates": [{"content": content, "finishReason": "STOP", "index": 0}], "usageMetadata": usage}
    )
