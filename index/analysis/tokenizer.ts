import { DIGIT, EMOJI, kindAt, LETTER, MARK, nextIndex, SEPARATOR, UNSPACED } from './characters.js';
import { emojiEnd } from './emoji.js';
import { apostrophesEnd, isPossessive, punctuatedEnd } from './punctuated.js';

/**
 * Cuts text into tokens, without allocating. A token is a word, an identifier (`max_open_files`, `$HOME`, `3.11.2`,
 * `C++`), a word with punctuation inside (`don't`, `U.S.A`, `12,500`), an emoji, or one character of an unspaced script.
 */
export class Tokenizer {
  start = 0;
  end = 0;
  /** This is true if the token is a character of an unspaced script, or an emoji. */
  unspaced = false;
  /**
   * The token may also be indexed together with what follows, up to here: the next character if both are unspaced, or
   * the word after an apostrophe (`l'hôtel`). Otherwise this equals `end`.
   */
  pairEnd = 0;
  /** The search for the next token starts here. */
  resume: number;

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
    this.unspaced = kind === UNSPACED || kind === EMOJI;
    if (kind === EMOJI) {
      this.start = index;
      this.resume = this.pairEnd = this.end = emojiEnd(text, index);
    } else if (kind === UNSPACED) {
      this.start = index;
      this.resume = this.end = characterEnd(text, index);
      this.pairEnd = kindAt(text, this.end) === UNSPACED ? characterEnd(text, this.end) : this.end;
    } else {
      this.start = kind !== DIGIT && index > this.resume && text[index - 1] === '$' ? index - 1 : index;
      const end = wordEnd(text, index);
      if (text.charCodeAt(end) === SPACE) this.resume = this.pairEnd = this.end = end;
      else this.endAtPunctuation(index, end);
    }
    return true;
  }

  /** Ends a token whose letters and digits run from `first` to `end`, where something other than a space follows. */
  private endAtPunctuation(first: number, end: number): void {
    const { text } = this;
    this.end = Math.max(end + suffixLength(text, first, end), punctuatedEnd(text, this.start, end));
    const isOwner = isPossessive(text, this.end);
    this.resume = isOwner ? this.end + 2 : this.end;
    this.pairEnd = isOwner || this.end > end || first > this.start ? this.end : apostrophesEnd(text, first, end);
  }
}

const SPACE = 0x20;

/** The Arabic decimal separator counts as a dot. */
function isDot(unit: number): boolean {
  return unit === 0x2e || unit === 0x66b;
}

function characterEnd(text: string, start: number): number {
  let index = nextIndex(text, start);
  while (kindAt(text, index) === MARK) index = nextIndex(text, index);
  return index;
}

function wordEnd(text: string, start: number): number {
  let index = start;
  for (let previous = SEPARATOR; ;) {
    const kind = kindAt(text, index);
    if (kind >= UNSPACED) return index;
    if (kind === SEPARATOR) {
      if (previous !== DIGIT || !isDot(text.charCodeAt(index)) || kindAt(text, index + 1) !== DIGIT) return index;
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
