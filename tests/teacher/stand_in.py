"""A stand-in for a language model on loopback, and a generated site whose fields no name gives away."""

import json
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from catalogue import word

FIELDS = {"title": {"core": True}, "breeder": {}, "habitat": {}, "girth": {"type": "number"}}


def plant(number):
    rng = random.Random(number)
    return {
        "title": f"{word(rng)} {word(rng)}",
        "breeder": f"{word(rng)} {word(rng)}",
        "habitat": f"{word(rng)} {word(rng)}",
        "girth": str(rng.randrange(1000, 9999)),
    }


def document(main, head=""):
    return (
        f"<!doctype html><html><head><meta charset=utf-8>{head}</head><body>"
        "<nav><a href=/>Home</a> <a href=/all>Everything we grow</a></nav>"
        f"<main>{main}</main><footer><p>Open on weekdays, and closed in hard frost.</p></footer></body></html>"
    )


def plant_page(record):
    cells = f"<p class=a>{record['habitat']}</p><p class=b>{record['breeder']}</p><p class=c>{record['girth']}</p>"
    return document(f"<h1>{record['title']}</h1><div>{cells}</div>", f"<title>{record['title']}</title>")


def completion(content, finish_reason="stop", **message):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"content": content, **message}}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}, {}


def failure(status, message, **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): v for name, v in headers.items()}


class StandIn:
    """It gives those of `records` whose first value the request shows. `respond` may be replaced to make it fail."""

    def __init__(self):
        self.records = [plant(number) for number in range(60)]
        self.alter = dict
        self.requests, self.headers = [], []
        self.respond = self.answer
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                stand_in.requests.append(body)
                stand_in.headers.append({name.lower(): value for name, value in self.headers.items()})
                is_known = self.path == "/v1/chat/completions"
                status, reply, headers = stand_in.respond(body) if is_known else failure(404, "no such path")
                content = json.dumps(reply).encode()
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", **headers}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.settings = {"url": self.url, "model": "stand-in"}

    def content(self, body):
        shown = [record for record in self.records if next(iter(record.values())) in text_of(body)]
        return json.dumps({"records": [self.alter(record) for record in shown[:10]]})

    def answer(self, body):
        return completion(self.content(body))

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


def text_of(body):
    return "\n".join(message["content"] for message in body["messages"])
