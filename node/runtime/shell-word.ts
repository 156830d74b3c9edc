/** Writes a text so that a POSIX shell passes it on as one argument. */
export function shellWord(text: string): string {
  return /^[\p{L}\p{N}_./:@+,-]+$/u.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
