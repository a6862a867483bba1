"""A local stand-in for the Hugging Face Hub, with just the two routes that a download uses."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler


def hub_with(commits, main, serves_commits=True, refusal=404):
    """Return a request handler. `commits` maps each commit id to its folder of files, and `main` is one of them."""

    class Hub(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def answer(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in (headers | {"Content_Length": len(body)}).items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def do_GET(self):
            route = re.fullmatch(r"/(?:api/models/)?(\S+?/\S+?)/(revision|resolve|tree)/(\w+)/?([^?]*)\S*", self.path)
            if not route:
                return self.answer(404)
            repository, kind, revision, name = route.groups()
            commit = main if revision == "main" else revision
            if commit not in commits or not (serves_commits or commit == main):
                code = {"X_Error_Code": "RevisionNotFound"} if refusal == 404 else {}
                return self.answer(refusal, **code)
            files = sorted(commits[commit].iterdir())
            if kind == "revision":
                listing = {"id": repository, "sha": commit, "siblings": [{"rfilename": file.name} for file in files]}
                return self.answer(200, json.dumps(listing).encode())
            if kind == "tree":
                tree = [{"type": "file", "path": x.name, "size": x.stat().st_size, "oid": commit} for x in files]
                return self.answer(200, json.dumps(tree).encode())
            content = (commits[commit] / name).read_bytes()
            return self.answer(200, content, ETag=f'"{hashlib.sha256(content).hexdigest()}"', X_Repo_Commit=commit)

        do_HEAD = do_GET

    return Hub
