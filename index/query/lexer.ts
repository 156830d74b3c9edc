export interface TextSpan {
  start: number;
  end: number;
}

export type Lexeme = { kind: 'open'; negated: boolean } | { kind: 'close' } | ({ kind: 'or' } & TextSpan) | Operand;

/** An operand is text such as `word`, `-"two words"` or `site:example.org`. Its span leaves out the minus sign. */
export interface Operand extends TextSpan {
  kind: 'operand';
  negated: boolean;
  operator?: Operator;
  quoted: boolean;
  /** This is the operand's span without its operator and quotes. */
  value: TextSpan;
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
/** Matches a minus sign that excludes. In `--flag`, `-1`, `->` and a lone dash, the sign is ordinary text. */
const EXCLUSION = /-[^\s\d.>)-]/y;

function operatorAt(text: string, index: number): Operator | undefined {
  const name = /^([a-z]+):[^\s:)]/i.exec(text.slice(index, index + 12))?.[1].toLowerCase();
  return OPERATORS.find((operator) => operator === name);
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

function readOperand(text: string, start: number, negated: boolean): Operand {
  const operator = operatorAt(text, start);
  const valueStart = operator ? start + operator.length + 1 : start;
  CLOSING_QUOTE.lastIndex = valueStart + 1;
  const closing = OPENING_QUOTES.includes(text[valueStart]) ? CLOSING_QUOTE.exec(text)?.index : undefined;
  const quoted = closing !== undefined;
  const end = quoted ? closing + 1 : bareEnd(text, valueStart);
  const value = quoted ? { start: valueStart + 1, end: closing } : { start: valueStart, end };
  return { kind: 'operand', start, end, negated, operator, quoted, value };
}

/** Cuts a query into lexemes. Brackets with no partner are dropped, so those that remain are balanced. */
export function lex(text: string): Lexeme[] {
  const lexemes: Lexeme[] = [];
  const unclosed: Lexeme[] = [];
  for (let index = 0; index < text.length;) {
    EXCLUSION.lastIndex = index;
    // In `(a)-b` and `"a"-b` the dash is a hyphen.
    const negated = EXCLUSION.test(text) && (index === 0 || /[\s(]/.test(text[index - 1]));
    if (negated) index++;
    if (/\s/.test(text[index])) {
      index++;
    } else if (text[index] === '(') {
      const open: Lexeme = { kind: 'open', negated };
      lexemes.push(open);
      unclosed.push(open);
      index++;
    } else if (text[index] === ')') {
      if (unclosed.pop()) lexemes.push({ kind: 'close' });
      index++;
    } else {
      const operand = readOperand(text, index, negated);
      const isOr = !negated && text.slice(index, operand.end) === 'OR';
      lexemes.push(isOr ? { kind: 'or', start: index, end: operand.end } : operand);
      index = operand.end;
    }
  }
  const dropped = new Set(unclosed);
  return lexemes.filter((lexeme) => !dropped.has(lexeme));
}
