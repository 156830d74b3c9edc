"""write-zim.py FILE ARTICLES: writes short made-up articles with libzim, in random order, and a redirect for every other one."""

import itertools
import random
import sys

from libzim.writer import Compression, Creator, Item, StringProvider

file, count = sys.argv[1], int(sys.argv[2])
random.seed(1)
words = ["".join(random.choices("abdeghiklmnoprstu", k=random.randint(3, 9))) for _ in range(20_000)]
weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))


class Article(Item):
    def __init__(self, number):
        super().__init__()
        self.number = number

    def get_path(self): return f"Article_{self.number}"
    def get_title(self): return f"Article {self.number}"
    def get_mimetype(self): return "text/html"
    def get_hints(self): return {}

    def get_contentprovider(self):
        text = " ".join(random.choices(words, cum_weights=weights, k=40))
        link = f'<a href="Article_{random.randrange(count)}">{random.choice(words)}</a>'
        return StringProvider(f'<!doctype html><html lang="en"><title>{self.get_title()}</title><p>{text} {link}</p>')


with Creator(file).config_compression(Compression.zstd) as creator:
    creator.add_metadata("Source", b"https://wiki.example.org/wiki/")
    for number in random.sample(range(count), count):
        creator.add_item(Article(number))
        if number % 2 == 0:
            creator.add_redirection(f"Other_{number}", "", f"Article_{number}", {})
