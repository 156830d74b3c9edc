import { inProcessOfItsOwn } from './built.js';
import { corpusFiles } from './corpus-files.js';
import { imported } from './import.js';
import { type Run, withCopy } from './run.js';

export async function benchRepair(run: Run, corpus: string): Promise<void> {
  const [data, { pages }] = [await imported(run, corpus), await corpusFiles(corpus)];
  const figures = await withCopy(data, (first) =>
    withCopy(data, (second) => inProcessOfItsOwn('count-repair.ts', [first, second, pages])),
  );
  run.record(corpus, figures);
}
