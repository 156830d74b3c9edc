"""Prints trafilatura's text and date for each article in a folder, and the CPU time with and without the metadata."""
import gzip, json, os, sys, time
import trafilatura

folder = sys.argv[1]
articles = [json.loads(line) for line in open(os.path.join(folder, "expected.jsonl"), encoding="utf-8")]
for article in articles:
    article["body"] = gzip.open(os.path.join(folder, article["file"])).read()


def with_metadata(article):
    return trafilatura.bare_extraction(article["body"], url=article["url"], include_comments=False, with_metadata=True)


# The first pass gives the dates, and loads all that is loaded on first use.
dates = [getattr(with_metadata(article), "date", None) for article in articles]
start = time.process_time()
texts = [trafilatura.extract(article["body"], include_comments=False) for article in articles]
middle = time.process_time()
for article in articles:
    with_metadata(article)
result = {
    "version": trafilatura.__version__,
    "seconds": time.process_time() - middle,
    "textSeconds": middle - start,
    "pages": [{"text": text or "", "date": date} for text, date in zip(texts, dates)],
}
json.dump(result, sys.stdout)
