import { type Flag, flagAt } from '../analysis/flags.js';

export interface TextSpan {
  start: number;
  end: number;
}

/** A minus sign before an operand or a bracket excludes it, and a plus sign requires it. */
interface Signs {
  negated: boolean;
  required: boolean;
}

export type Lexeme = TextSpan & (({ kind: 'open' } & Signs) | { kind: 'close' } | { kind: 'or' } | Operand);

/** An operand is text such as `word`, `-"two words"` or `site:example.org`. Its span leaves out its sign. */
export interface Operand extends TextSpan, Signs {
  kind: 'operand';
  operator?: Operator;
  quoted: boolean;
  /** This is the operand's span without its operator and quotes. */
  value: TextSpan;
  /** The operand was pasted, or is the value of a flag, so its quotes and stars are no operators. */
  literal?: boolean;
}

/** A reading settles what a query's text leaves open. */
export interface Reading {
  /** The minus words with these terms, such as `-wall`, are flags. */
  flags?: ReadonlySet<string>;
  /** The text before this offset was pasted. Only filters, `-"…"`, `+"…"` and leading `+word`s are operators in it. */
  pastedUntil?: number;
  /** Every quoted text is a phrase, even after a flag. */
  strict?: boolean;
}

const OPERATORS = [
  'site',
  'intitle',
  'inurl',
  'lang',
  'filetype',
  'before',
  'after',
  'sort',
  'link',
  'related',
] as const;
export type Operator = (typeof OPERATORS)[number];

const OPENING_QUOTES = '"“„”＂';
const CLOSING_QUOTE = /["“”＂]/g;
/** Matches a minus sign that may exclude. In `--flag`, `-1`, `->` and a lone dash, the sign is ordinary text. */
const EXCLUSION = /-[^\s\d.>)-]/y;
/** Matches a plus sign that requires. In `a + b`, `++i` and `+%Y`, the sign is ordinary text. */
const REQUIREMENT = /\+[^\s+=.%/)]/y;
/** Matches the required words that a user may have typed before pasted text. */
const LEADING_REQUIREMENTS = /^\s*(?:\+\p{L}\S*\s+)*/u;
const NO_SIGN: Signs = { negated: false, required: false };

function operatorAt(text: string, index: number): Operator | undefined {
  const name = /^([a-z]+):[^\s:)]/i.exec(text.slice(index, index + 12))?.[1].toLowerCase();
  return OPERATORS.find((operator) => operator === name);
}

/** Returns the flag that a minus word may be, given the offset of its minus sign. */
export function possibleFlag(text: string, minus: number): Flag | undefined {
  return operatorAt(text, minus + 1) === undefined ? flagAt(text, minus + 1) : undefined;
}

/** A minus word is a flag by its form if it has one letter or a value. `-x.com` and `-o'brien` are words. */
function isFlag(text: string, minus: number, { flags }: Reading): boolean {
  const flag = possibleFlag(text, minus);
  if (flag === undefined) return false;
  const isOneLetter = flag.term.length === 2 && !/^[.'’]\p{L}/u.test(text.slice(flag.end, flag.end + 2));
  return isOneLetter || text[flag.end] === '=' || flags?.has(flag.term) === true;
}

function signsAt(text: string, index: number, reading: Reading, isPasted: boolean): Signs {
  // In `(a)-b` and `"a"-b` the dash is a hyphen.
  if (index > 0 && !/[\s(]/.test(text[index - 1])) return NO_SIGN;
  EXCLUSION.lastIndex = REQUIREMENT.lastIndex = index;
  const [negated, required] = [EXCLUSION.test(text), REQUIREMENT.test(text)];
  if (!negated && !required) return NO_SIGN;
  const isExplicit = OPENING_QUOTES.includes(text[index + 1]) || operatorAt(text, index + 1) !== undefined;
  const isText = isPasted ? !isExplicit : negated && isFlag(text, index, reading);
  return isText ? NO_SIGN : { negated, required };
}

/** An operand runs to white space, or to a closing bracket that it did not open: `f(x)` is one operand. */
function bareEnd(text: string, start: number): number {
  let index = start;
  for (let open = 0; index < text.length && !/\s/.test(text[index]); index++) {
    if (text[index] === '(') open++;
    else if (text[index] === ')' && open-- === 0) break;
  }
  return index;
}

/** In `"stray "barn owl"` the second quote opens a phrase, so the first has no partner. */
function closingQuote(text: string, opening: number): number | undefined {
  CLOSING_QUOTE.lastIndex = opening + 1;
  const closing = CLOSING_QUOTE.exec(text)?.index;
  if (closing === undefined) return undefined;
  const opens = /^\s[-+]?.[\p{L}\d]/u.test(text.slice(closing - (/[-+]/.test(text[closing - 1]) ? 2 : 1), closing + 3));
  return opens && CLOSING_QUOTE.test(text) ? undefined : closing;
}

function readOperand(text: string, start: number, signs: Signs): Operand {
  const operator = operatorAt(text, start);
  const valueStart = operator ? start + operator.length + 1 : start;
  const closing = OPENING_QUOTES.includes(text[valueStart]) ? closingQuote(text, valueStart) : undefined;
  const quoted = closing !== undefined;
  const end = quoted ? closing + 1 : bareEnd(text, valueStart);
  const value = quoted ? { start: valueStart + 1, end: closing } : { start: valueStart, end };
  return { kind: 'operand', start, end, ...signs, operator, quoted, value };
}

/** Tells whether a lexeme is a flag and nothing more, such as `-m` or `--grep`. */
export function isBareFlag(text: string, lexeme: Lexeme | undefined): boolean {
  if (lexeme?.kind !== 'operand' || lexeme.negated || lexeme.quoted) return false;
  return [1, 2].some((dashes) => {
    const flag = flagAt(text, lexeme.start + dashes);
    return flag?.start === lexeme.start && flag.end === lexeme.end;
  });
}

/** Cuts a query into lexemes. Brackets with no partner are dropped, so those that remain are balanced. */
export function lex(text: string, reading: Reading = {}): Lexeme[] {
  const lexemes: Lexeme[] = [];
  const unclosed: Lexeme[] = [];
  const pastedFrom = LEADING_REQUIREMENTS.exec(text)?.[0].length ?? 0;
  for (let index = 0; index < text.length;) {
    const isPasted = index >= pastedFrom && index < (reading.pastedUntil ?? 0);
    const signs = signsAt(text, index, reading, isPasted);
    const isSigned = signs.negated || signs.required;
    if (isSigned) index++;
    const span = { start: index, end: index + 1 };
    if (/\s/.test(text[index]) || (isPasted && /[()]/.test(text[index]))) {
      index++;
    } else if (text[index] === '(') {
      const open: Lexeme = { kind: 'open', ...span, ...signs };
      lexemes.push(open);
      unclosed.push(open);
      index++;
    } else if (text[index] === ')') {
      if (unclosed.pop()) lexemes.push({ kind: 'close', ...span });
      index++;
    } else {
      const operand = readOperand(text, index, signs);
      const isValue = operand.quoted && !reading.strict && isBareFlag(text, lexemes.at(-1));
      operand.literal = (isPasted || isValue) && !isSigned && operand.operator === undefined;
      const isOr = !isSigned && !isPasted && text.slice(index, operand.end) === 'OR';
      lexemes.push(isOr ? { kind: 'or', start: index, end: operand.end } : operand);
      index = operand.end;
    }
  }
  const dropped = new Set(unclosed);
  return lexemes.filter((lexeme) => !dropped.has(lexeme));
}
