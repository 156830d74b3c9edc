import { incidentalWords, type QueryKind } from './incidental.js';
import { isBareFlag, lex, type Lexeme, type Operand, possibleFlag, type Reading } from './lexer.js';
import { complains, isPasted, isPersonal, withoutOperators } from './paste.js';

export interface ParseOptions extends Pick<Reading, 'flags'> {
  /** This overrules the guess whether the text was pasted. If it is false, all quotes are phrases and all words count. */
  pasted?: boolean;
}

export interface PasteFindings {
  /** This is true if the query was read as a program's message or as code. */
  pasted: boolean;
  /** This is true if some quotes were read as text, and not as a phrase. */
  hasLiteralQuotes: boolean;
  /**
   * The query has phrases, but may be a message or a command whose quotes hold the user's own values. It should be read
   * as pasted if no page matches it in this mode.
   */
  pastedUnless?: 'all' | 'any';
}

export interface ReadText extends PasteFindings {
  lexemes: Lexeme[];
  /** This maps the offset of each incidental word to its weight. */
  incidental: ReadonlyMap<number, number>;
}

/** Decides whether a text was typed or pasted, and cuts it into lexemes accordingly. */
export function readText(text: string, options: ParseOptions): ReadText {
  const strict = options.pasted === false;
  const pasted = options.pasted ?? isPasted(text);
  const body = withoutOperators(text);
  const lexemes = lexCommand(text, { flags: options.flags, strict, pastedUntil: pasted ? body.length : 0 });
  const kind = kindOf(text, lexemes, pasted);
  const quotes = lexemes.flatMap((lexeme) => (lexeme.kind === 'operand' && lexeme.quoted ? lexeme : []));
  return {
    lexemes,
    incidental: strict ? new Map() : incidentalWords(body, kind),
    pasted,
    hasLiteralQuotes: quotes.some(({ literal }) => literal),
    pastedUnless: strict || pasted || kind === 'query' ? undefined : testOfQuotes(text, quotes, kind),
  };
}

function kindOf(text: string, lexemes: Lexeme[], pasted: boolean): QueryKind {
  if (pasted) return 'message';
  if (lexemes.some((lexeme) => isBareFlag(text, lexeme))) return 'command';
  return complains(text) ? 'complaint' : 'query';
}

/** One quoted name is likely a value, unless a page has the whole message with it. Several words are likely a phrase. */
function testOfQuotes(text: string, quotes: Operand[], kind: QueryKind): PasteFindings['pastedUnless'] {
  const phrases = quotes.filter(
    ({ literal, negated, required, operator }) => !literal && !negated && !required && !operator,
  );
  if (phrases.length === 0) return undefined;
  return kind === 'command' || isPersonal(text) || phrases.some(({ start, end }) => /\s/.test(text.slice(start, end)))
    ? 'any'
    : 'all';
}

/** In a command that has a flag, a minus word that other words follow is a flag too, since exclusions stand last. */
function lexCommand(text: string, reading: Reading): Lexeme[] {
  const lexemes = lex(text, reading);
  if (!lexemes.some((lexeme) => isBareFlag(text, lexeme))) return lexemes;
  const { length } = withoutOperators(text);
  const inner = lexemes.flatMap((lexeme) =>
    lexeme.kind === 'operand' && lexeme.negated && lexeme.start < length
      ? (possibleFlag(text, lexeme.start - 1)?.term ?? [])
      : [],
  );
  return inner.length === 0 ? lexemes : lex(text, { ...reading, flags: new Set([...(reading.flags ?? []), ...inner]) });
}
