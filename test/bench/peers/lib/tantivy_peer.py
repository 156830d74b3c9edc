"""BM25, English stems, positions, one indexing thread. Its arguments and output are those of LucenePeer.java."""
import sys
import time

from tantivy import Document, Filter, Index, Occur, Query, SchemaBuilder, TextAnalyzerBuilder, Tokenizer

command, folder, lines, title_boost = sys.argv[1:]
if float(title_boost) != 0:
    sys.exit('tantivy takes no --title-boost')

analyzer = (TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(40)).filter(Filter.lowercase())
            .filter(Filter.stemmer('english')).build())
builder = SchemaBuilder()
builder.add_bytes_field('id', stored=True, indexed=False)
builder.add_text_field('text', tokenizer_name='en_stem', index_option='position')
schema = builder.build()
index = Index(schema, path=folder)
rows = (line.rstrip('\n').split('\t') for line in open(lines, encoding='utf-8', newline='\n'))

if command == 'index':
    wall, cpu = time.monotonic(), time.process_time()
    writer = index.writer(heap_size=256_000_000, num_threads=1)
    for key, title, text in rows:
        document = Document()
        document.add_bytes('id', key.encode())
        document.add_text('text', title)
        document.add_text('text', text)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    print(time.monotonic() - wall, time.process_time() - cpu, sep='\t')
else:
    searcher = index.searcher()
    for match, text in rows:
        start = time.perf_counter()
        occur = Occur.Must if match == 'all' else Occur.Should
        terms = [Query.term_query(schema, 'text', term, index_option='freq') for term in analyzer.analyze(text)]
        hits = searcher.search(Query.boolean_query([(occur, term) for term in terms]), 10, count=False).hits
        ranked = time.perf_counter()
        ids = [bytes(searcher.doc(address).get_first('id')).decode() for _, address in hits]
        print(1000 * (ranked - start), 1000 * (time.perf_counter() - start), *ids, sep='\t')
