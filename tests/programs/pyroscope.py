"""A stand-in for Grafana Pyroscope's /ingest, on loopback, that refuses what the real one would.

Usage: pyroscope.py [--tls CERTIFICATE KEY] [STATUS...]
The first requests get those statuses; 0 hangs up. It writes its port to the file `port`, a line for
each request to `requests`, and each accepted body to N.pb.gz.
"""
import gzip
import http.server
import os
import re
import ssl
import sys
import urllib.parse

from python.protobuf import message

arguments = sys.argv[1:]
tls = arguments[1:3] if arguments[:1] == ["--tls"] else None
statuses = [int(status) for status in arguments[3 if tls else 0:]]
accepted = 0


def profile_types(body):
    """As the server names them. It guesses the first part from the sample types."""
    profile = message(gzip.decompress(body))
    strings = [text.decode() for text in profile[6]]
    names = [[strings[message(pair)[i][0]] for i in (1, 2)] for pair in profile[1] + profile[11]]
    kinds, period = [name for name, _ in names[:-1]], ":".join(names[-1])
    assert all(re.fullmatch(r"[A-Za-z_]\w*", kind) for kind in kinds) and profile[9][0] > 1e18
    guesses = ["process_cpu" if "cpu" in kind else "memory"
               for kind in kinds if re.search("cpu|alloc_|inuse_", kind)]
    metric = "wall" if "wall" in kinds else (guesses or kinds[-1:])[0]
    return " ".join(f"{metric}:{name}:{unit}:{period}" for name, unit in names[:-1])


def describe(url, body):
    query = {key: value for key, (value,) in urllib.parse.parse_qs(url.query).items()}
    label = r"[\w.]+=[^,{}]+"
    assert url.path == "/ingest" and query["format"] == "pprof"
    assert re.fullmatch(rf"[\w./-]+\{{({label}(,{label})*)?\}}", query["name"], re.ASCII)
    assert 1e9 < int(query["from"]) < int(query["until"]) < 1e10
    return f"{query['name']} {profile_types(body)} {'&'.join(query)}"


class Server(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        global accepted
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = statuses.pop(0) if statuses else 200
        try:
            line = describe(urllib.parse.urlsplit(self.path), body)
        except (AssertionError, IndexError, KeyError, ValueError, OSError):
            status, line = 400, "malformed"
        if status == 200:
            accepted += 1
            with open(f"{accepted}.pb.gz", "wb") as file:
                file.write(body)
        with open("requests", "a") as log:
            print(status, line, self.headers["Authorization"], self.headers["X-Scope-OrgID"], file=log)
        if not status:
            return
        answer = f"the reason, for {self.headers['Authorization']}".encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        if status == 429:
            self.send_header("Retry-After", "1")
        if status == 302:
            self.send_header("Location", "/ingest")
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
    if tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*tls)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    with open("port.new", "w") as file:
        file.write(str(server.server_port))
    os.rename("port.new", "port")
    server.serve_forever()
