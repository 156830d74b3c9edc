import { DIGIT, kindAt, LETTER, MARK, nextIndex, SEPARATOR, UNDERSCORE, UNSPACED } from './characters.js';

/**
 * Cuts text into tokens, without allocating. A token is a word, an identifier (`max_open_files`, `$HOME`, `3.11.2`,
 * `C++`), or one character of an unspaced script.
 */
export class Tokenizer {
  start = 0;
  end = 0;
  /** This is true if the token is a character of an unspaced script. */
  unspaced = false;
  /** If this character and the next are both unspaced, this is where the next one ends. Otherwise it equals `end`. */
  pairEnd = 0;
  private resume: number;

  constructor(
    private readonly text: string,
    from = 0,
    /** No token starts at or after this offset, though the last one may run past it. */
    private readonly to: number = text.length,
  ) {
    this.resume = from;
  }

  next(): boolean {
    const { text, to } = this;
    let index = this.resume;
    if (index >= to) return false;
    let kind = kindAt(text, index);
    while (kind === SEPARATOR || kind === MARK) {
      if (++index >= to) return false;
      kind = kindAt(text, index);
    }
    this.unspaced = kind === UNSPACED;
    if (this.unspaced) {
      this.start = index;
      this.resume = this.end = characterEnd(text, index);
      this.pairEnd = kindAt(text, this.end) === UNSPACED ? characterEnd(text, this.end) : this.end;
    } else {
      this.start = kind !== DIGIT && index > this.resume && text[index - 1] === '$' ? index - 1 : index;
      const end = wordEnd(text, index);
      this.pairEnd = this.end = text.charCodeAt(end) === SPACE ? end : end + suffixLength(text, index, end);
      this.resume = isPossessive(text, this.end) ? this.end + 2 : this.end;
    }
    return true;
  }
}

const SPACE = 0x20;
const DOT = 0x2e;

function characterEnd(text: string, start: number): number {
  let index = nextIndex(text, start);
  while (kindAt(text, index) === MARK) index = nextIndex(text, index);
  return index;
}

function wordEnd(text: string, start: number): number {
  let index = start;
  for (let previous = SEPARATOR; ;) {
    const kind = kindAt(text, index);
    if (kind === UNSPACED) return index;
    if (kind === SEPARATOR) {
      const inNumber = previous === DIGIT && text.charCodeAt(index) === DOT && kindAt(text, index + 1) === DIGIT;
      if (!inNumber) return index;
    }
    previous = kind;
    index = nextIndex(text, index);
  }
}

/** Returns the length of the `++` or `#` that ends a name such as libstdc++ or C#. It is 0 in `a++b` and `a#top`. */
function suffixLength(text: string, start: number, end: number): number {
  const sign = text[end];
  if ((sign === '+' || sign === '＋') && text[end + 1] === sign) {
    return kindAt(text, end - 1) === LETTER && kindAt(text, end + 2) !== LETTER ? 2 : 0;
  }
  const isSharp = (sign === '#' || sign === '＃') && end - start === 1 && kindAt(text, start) === LETTER;
  return isSharp && kindAt(text, end + 1) !== LETTER ? 1 : 0;
}

function isPossessive(text: string, index: number): boolean {
  if (text[index] !== "'" && text[index] !== '’') return false;
  if (text[index + 1] !== 's' && text[index + 1] !== 'S') return false;
  const following = kindAt(text, index + 2);
  return following !== LETTER && following !== DIGIT && following !== UNDERSCORE && following !== MARK;
}
