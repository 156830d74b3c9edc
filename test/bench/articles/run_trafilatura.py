"""Prints trafilatura's text and date for each article in a folder, and the CPU time that the texts took."""
import gzip, json, os, sys, time
import trafilatura

folder = sys.argv[1]
pages, seconds = [], 0.0
for line in open(os.path.join(folder, "expected.jsonl"), encoding="utf-8"):
    article = json.loads(line)
    body = gzip.open(os.path.join(folder, article["file"])).read()
    start = time.process_time()
    text = trafilatura.extract(body, include_comments=False)
    seconds += time.process_time() - start
    tree = trafilatura.load_html(body)
    date = None if tree is None else trafilatura.extract_metadata(tree, default_url=article["url"]).date
    pages.append({"text": text or "", "date": date})
json.dump({"version": trafilatura.__version__, "seconds": seconds, "pages": pages}, sys.stdout)
