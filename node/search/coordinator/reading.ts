import {
  excludedBy,
  type ParsedQuery,
  type ParseOptions,
  parseQuery,
  type PlanName,
  takenAsFlags,
} from '../../../index/mod.js';
import type { QueryReading } from './answer.js';
import { findFlags } from './flags.js';
import type { Corpus } from './scatter-gather.js';

/**
 * Settles which minus words are flags, and returns the query as each corpus is to be asked it. The swarm's corpus comes
 * first. Its query depends on its own pages alone, so that peers learn nothing of a private one.
 */
export async function readQuery(
  corpora: Corpus[],
  plan: PlanName,
  typed: ParsedQuery,
  options: ParseOptions,
): Promise<{ queries: ParsedQuery[]; reading: QueryReading }> {
  const findings = await Promise.all(
    corpora.map((corpus, i) => findFlags(corpus, i === 0 ? plan : 'broadcast', typed)),
  );
  const queries = findings.map((own) => {
    const flags = new Set([...findings[0].flags, ...own.flags]);
    return flags.size === 0 ? typed : parseQuery(typed.text, { ...options, flags });
  });
  const shown = queries[findings.findIndex(({ hasPages }) => hasPages)] ?? typed;
  const [excluded, flags] = [excludedBy(shown), takenAsFlags(typed, shown)];
  return {
    queries,
    reading: {
      ...(excluded.length > 0 && { excluded }),
      ...(flags.length > 0 && { flags }),
      ...(shown.hasLiteralQuotes && { unquoted: true }),
    },
  };
}
