export interface TextSpan {
  start: number;
  end: number;
}

/** A minus sign before an operand or a bracket excludes it, and a plus sign requires it. */
interface Signs {
  negated: boolean;
  required: boolean;
}

export type Lexeme = ({ kind: 'open' } & Signs) | { kind: 'close' } | ({ kind: 'or' } & TextSpan) | Operand;

/** An operand is text such as `word`, `-"two words"` or `site:example.org`. Its span leaves out its sign. */
export interface Operand extends TextSpan, Signs {
  kind: 'operand';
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
/** Matches a plus sign that requires. In `a + b` and `++i`, the sign is ordinary text. */
const REQUIREMENT = /\+[^\s+=.)]/y;

function isAt(sign: RegExp, text: string, index: number): boolean {
  sign.lastIndex = index;
  // In `(a)-b` and `"a"-b` the dash is a hyphen.
  return sign.test(text) && (index === 0 || /[\s(]/.test(text[index - 1]));
}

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

function readOperand(text: string, start: number, signs: Signs): Operand {
  const operator = operatorAt(text, start);
  const valueStart = operator ? start + operator.length + 1 : start;
  CLOSING_QUOTE.lastIndex = valueStart + 1;
  const closing = OPENING_QUOTES.includes(text[valueStart]) ? CLOSING_QUOTE.exec(text)?.index : undefined;
  const quoted = closing !== undefined;
  const end = quoted ? closing + 1 : bareEnd(text, valueStart);
  const value = quoted ? { start: valueStart + 1, end: closing } : { start: valueStart, end };
  return { kind: 'operand', start, end, ...signs, operator, quoted, value };
}

/** Cuts a query into lexemes. Brackets with no partner are dropped, so those that remain are balanced. */
export function lex(text: string): Lexeme[] {
  const lexemes: Lexeme[] = [];
  const unclosed: Lexeme[] = [];
  for (let index = 0; index < text.length;) {
    const signs = { negated: isAt(EXCLUSION, text, index), required: isAt(REQUIREMENT, text, index) };
    const isSigned = signs.negated || signs.required;
    if (isSigned) index++;
    if (/\s/.test(text[index])) {
      index++;
    } else if (text[index] === '(') {
      const open: Lexeme = { kind: 'open', ...signs };
      lexemes.push(open);
      unclosed.push(open);
      index++;
    } else if (text[index] === ')') {
      if (unclosed.pop()) lexemes.push({ kind: 'close' });
      index++;
    } else {
      const operand = readOperand(text, index, signs);
      const isOr = !isSigned && text.slice(index, operand.end) === 'OR';
      lexemes.push(isOr ? { kind: 'or', start: index, end: operand.end } : operand);
      index = operand.end;
    }
  }
  const dropped = new Set(unclosed);
  return lexemes.filter((lexeme) => !dropped.has(lexeme));
}
