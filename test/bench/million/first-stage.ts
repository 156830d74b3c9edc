import { inProcessOfItsOwn } from './built.js';
import { corpusFiles } from './corpus-files.js';
import { searchWithPeers } from './engines.js';
import { imported } from './import.js';
import { attempt, isMade, type Run, withCopy } from './run.js';

/** The pages that are written into a real corpus come from a made-up one of this size. */
const STAND_IN = '2000';

/**
 * The quiet and the written index get the same queries, each in a process that has never seen them. On `large`,
 * stemming a query's words in every language takes about two fifths of the first stage. Its pages use 16 of the
 * stemmers, so few could be skipped. Merging the index into one segment, as Lucene's is, saves a quarter at most.
 */
export async function benchFirstStage(run: Run, corpus: string): Promise<void> {
  const data = await imported(run, corpus);
  const { queries } = await corpusFiles(corpus);
  const { extra } = await corpusFiles(isMade(corpus) ? corpus : STAND_IN);
  for (const args of [[queries], [queries, extra!]]) {
    await attempt('first stage', async () => {
      run.record(corpus, await withCopy(data, (copy) => inProcessOfItsOwn('time-index.ts', [copy, ...args])));
    });
  }
  await searchWithPeers(run, corpus);
}
