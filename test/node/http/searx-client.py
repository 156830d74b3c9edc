"""Runs searches through searx's own YaCy engine: argv holds the node's origin, and the searches as JSON."""
import json
import sys
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

from searx.engines import yacy

yacy.base_url = sys.argv[1]
opener = build_opener(ProxyHandler({}))
answers = []
for search in json.loads(sys.argv[2]):
    params = yacy.request(search["query"], {"pageno": 1, "language": "all", "category": "general", **search})
    with opener.open(params["url"]) as reply:
        answers.append(yacy.response(SimpleNamespace(text=reply.read().decode(), search_params=params)))
print(json.dumps(answers, default=str))
