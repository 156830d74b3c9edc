import { SoundMatcher } from '../../analysis/sounds.js';
import type { TextKey } from '../postings/text-key.js';
import type { TermCursor } from '../segments/term-cursor.js';
import type { Steps, WorkMeter } from './work.js';

/** No character of UTF-8 starts with this byte. */
const PAST_ALL_LETTERS = 0xff;
const KEY_WORK = 400;

/** Finds the cursor's keys that sound like `word`. A prefix that cannot is skipped with all its keys. */
export function* soundMatches(cursor: TermCursor, word: string, meter: WorkMeter): Steps<TextKey[]> {
  const matcher = new SoundMatcher(word);
  const found: TextKey[] = [];
  /** `states[n]` is the state after the first n bytes of the current key. */
  const states = [matcher.start];
  while (!cursor.done) {
    const { bytes, length } = cursor;
    let at = Math.min(cursor.shared, states.length - 1);
    for (states.length = at + 1; at < length; at++) {
      const state = matcher.after(states[at], String.fromCharCode(bytes[at]));
      if (state.length === 0) break;
      states.push(state);
    }
    if (at < length) {
      const next = matcher.letterAfter(states[at], String.fromCharCode(bytes[at]));
      cursor.skipTo(at, next?.charCodeAt(0) ?? PAST_ALL_LETTERS);
    } else {
      if (matcher.costAt(states[at]) < Infinity) found.push(cursor.key);
      cursor.next();
    }
    meter.done += KEY_WORK;
    if (meter.isSliceOver) yield;
  }
  return found;
}
