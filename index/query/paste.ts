/** Matches what stands between quotes that could be operators. */
const QUOTED = /(?<=(?:^|[\s(+:-])["“„”＂])[^"“”＂]+(?=["“”＂])/g;
/** With fewer words outside its quotes, a query such as `error: "disk full"` was typed, and means them. */
const MIN_UNQUOTED_WORDS = 3;

/** Programs mark their messages in these ways, and people do not type so. */
const MESSAGE_MARKS: readonly RegExp[] = [
  // A severity or the name of an exception, with any code: `fatal:`, `TypeError:`, `error[E0382]:`, `ERROR 1045 (28000):`.
  /(?:error|exception|warning|fatal|panic|failed|failure|fehler|erreur|errore|erro|ошибка)(?: ?\[[\w-]{1,40}\]| [a-z]{0,4}\d{1,6}(?: \(\w{1,8}\))?)? ?:(?:\s|$)/iu,
  // The level of a line in a log: `[error]`, `[ssl:warn]`, `ERR!`.
  /[[:](?:error|warn|warning|fatal|crit|critical|emerg|alert)\]|\bERR!/i,
  // A code, or the qualified name of a class: `ENOENT:`, `ORA-00942:`, `app.models.NotFound:`.
  /(?:^|\s)(?:E[A-Z]{3,20}|[A-Z]{1,5}-?\d{3,6}|(?:\w{1,40}\.){1,10}[A-Z]\w{2,60}):\s/,
  // A program's name, what it did, and the cause: `cp: cannot stat 'a': No such file`.
  /^\s*-?[a-z/][\w./-]{0,80}: .{1,300}: \S/,
  // A place in a source file, or the start of a stack trace.
  /\w\.[a-z]{1,5}(?::\d{1,7}[:)]|\(\d{1,7}(?:,\d{1,4})?\):)|", line \d|Traceback \(|Exception in thread/,
];

/** Quotes or signs within a call, after an equals sign, or at the start of a list are code. */
const CODE_MARK = /\w\([^()]{0,200}(?:"|\s[-+]\w)|[={[]\s{0,8}"/;

/** A message that has no mark mostly has one of these words. */
const COMPLAINT =
  /\b(?:not|no|cannot|can['’]t|couldn['’]t|doesn['’]t|unable|fail(?:s|ed|ure)?|error|invalid|unknown|undefined|unrecogni[sz]ed|(?:un)?expected|unsupported|missing|denied|refused|violates|already|must|nicht|kein\w{0,2}|pas|introuvable|não|non|не)(?![\w-])/i;

/** A person asks in these words, and a program does not. */
const PERSONAL = /^\s*(?:how|why|what|when|where|which)\b|\b(?:I|my)\b|\?\s*$/i;

/** Matches one operator at the end of a text, such as `-word` or `site:example.org`. */
const LAST_OPERATOR = /\s(?:[-+]|[a-z]{4,8}:)(?:"[^"]{1,200}"|[^\s\d-]\S{0,300}|(?<=:)\d\S{0,20})$/;

function withoutQuoted(text: string): string {
  return text.replace(QUOTED, ' ');
}

/** Tells whether a query is a program's message or code, whose quotes, brackets and signs are no operators. */
export function isPasted(text: string): boolean {
  const outside = withoutQuoted(text);
  if (CODE_MARK.test(outside)) return true;
  const words = outside === text ? Infinity : (withoutOperators(outside).match(/\p{L}+/gu)?.length ?? 0);
  return words >= MIN_UNQUOTED_WORDS && MESSAGE_MARKS.some((mark) => mark.test(outside));
}

/** Tells whether a query reads like a message, as `role "ann" does not exist` does, though a person may have typed it. */
export function complains(text: string): boolean {
  return COMPLAINT.test(withoutQuoted(text));
}

export function isPersonal(text: string): boolean {
  return PERSONAL.test(withoutQuoted(text));
}

/** Cuts off the operators that a user may have typed after pasted text. */
export function withoutOperators(text: string): string {
  let rest = text.trimEnd();
  // Only the end is searched, so that many operators cost linear time.
  for (let found; (found = LAST_OPERATOR.exec(rest.slice(-320)));) rest = rest.slice(0, -found[0].length).trimEnd();
  return rest;
}
