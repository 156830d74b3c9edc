import type { SearchAnswer, SearchResult } from '../../node/mod.js';
import { clean, count, dim } from './output.js';

/** Names each list that has the result, with its rank there. */
export function originText({ from = [] }: SearchResult): string {
  return from.map(({ source, rank }) => `${source} #${rank}`).join(', ');
}

export function sourceLines({ sources = [] }: SearchAnswer): string[] {
  return sources.map(({ name, state, results, ms, reason, ignored }) => {
    if (state !== 'answered') return clean(`${name} ${state === 'failed' ? state : `is ${state}`}: ${reason}.`);
    const remark = ignored ? `, without regard to ${ignored.map((operator) => `${operator}:`).join(' ')}` : '';
    return dim(clean(`${name} gave ${count(results, 'result')} in ${ms} ms${remark}.`));
  });
}
