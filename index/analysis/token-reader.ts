import { extendKey, KEY_SEED, type TokenCache, WIDTH, WORDS } from './token-cache.js';
import { MAX_TOKEN_LENGTH } from './token.js';
import { Tokenizer } from './tokenizer.js';
import { unitsOf } from './units.js';

/** These are the roles of ASCII characters. Every other character is left to the tokenizer. */
const OTHER = 0;
const IN_WORD = 1;
/** This character is never part of a token. */
const BREAK = 2;
/** A dot or a comma is part of a token only if a word follows it at once. */
const STOP = 3;
const ROLES = new Uint8Array(0x10000);
for (let unit = 0; unit < 0x80; unit++) {
  const character = String.fromCharCode(unit);
  if (/\w/.test(character)) ROLES[unit] = IN_WORD;
  else ROLES[unit] = /[.,]/.test(character) ? STOP : /[$+#'`]/.test(character) ? OTHER : BREAK;
}

/**
 * Finds the same tokens as `Tokenizer`, with their records in a cache. It reads a word in ASCII with nothing special
 * around it in one pass, and hands the rest to the tokenizer. Only the newest reader may be used.
 */
export class TokenReader {
  start = 0;
  record = 0;
  /** This names two unspaced characters, or words that apostrophes join, if they are also indexed as one word. */
  pair: number | undefined;
  private readonly units: Uint16Array;
  private readonly tokenizer: Tokenizer;

  constructor(
    private readonly text: string,
    private readonly cache: TokenCache,
  ) {
    this.units = unitsOf(text);
    this.tokenizer = new Tokenizer(text);
  }

  next(): boolean {
    const { units, tokenizer } = this;
    const { length } = this.text;
    let start = tokenizer.resume;
    while (start < length && ROLES[units[start]] >= BREAK) start++;
    if (start >= length) return false;
    let end = start;
    let key = KEY_SEED;
    for (let unit = units[end]; ROLES[unit] === IN_WORD; unit = units[++end]) key = extendKey(key, unit);
    const after = ROLES[units[end]];
    const isPlain = after === BREAK || (after === STOP && ROLES[units[end + 1]] >= BREAK);
    if (!isPlain || end - start > MAX_TOKEN_LENGTH) return this.nextByTokenizer();
    tokenizer.resume = end;
    this.start = start;
    this.pair = undefined;
    this.record = this.cache.recordByKey(key, units, start, end, false);
    return true;
  }

  private nextByTokenizer(): boolean {
    const { units, tokenizer, cache } = this;
    if (!tokenizer.next()) return false;
    const { start, end, pairEnd, unspaced } = tokenizer;
    this.start = start;
    this.pair = pairEnd > end ? this.wordOf(cache.record(units, start, pairEnd, unspaced), unspaced) : undefined;
    this.record = cache.record(units, start, end, unspaced);
    return true;
  }

  private wordOf(record: number, unspaced: boolean): number | undefined {
    const records = this.cache.records.values;
    if (records[record + WIDTH] === 0) return undefined;
    return unspaced ? records[record + WORDS] : this.cache.aliasOf(records[record + WORDS]);
  }
}
