import type { TermCursor } from './segment.js';
import { compareText } from './text-order.js';

/** Yields each text of several cursors once, in order, with the indexes of the cursors that are on it. */
export function* unionOfTerms(cursors: TermCursor[]): Generator<[text: string, holders: number[]]> {
  for (;;) {
    let least = '';
    let holders: number[] = [];
    for (let i = 0; i < cursors.length; i++) {
      if (cursors[i].done) continue;
      const order = holders.length === 0 ? -1 : compareText(cursors[i].text, least);
      if (order === 0) holders.push(i);
      else if (order < 0) {
        least = cursors[i].text;
        holders = [i];
      }
    }
    if (holders.length === 0) return;
    yield [least, holders];
    for (const holder of holders) cursors[holder].next();
  }
}
