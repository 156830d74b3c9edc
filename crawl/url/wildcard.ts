/**
 * Tells whether the text starts with the pattern, in which `*` is any run of characters and a final `$` is the text's
 * end. Each piece between stars is matched at its leftmost place, without backtracking, so no pattern can take long.
 */
export function matchesPrefix(pattern: string, text: string): boolean {
  const anchored = pattern.endsWith('$');
  if (!pattern.includes('*')) return anchored ? text === pattern.slice(0, -1) : text.startsWith(pattern);
  const [first, ...pieces] = (anchored ? pattern.slice(0, -1) : pattern).split('*');
  if (!text.startsWith(first)) return false;
  const last = anchored ? (pieces.pop() ?? '') : '';
  let position = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}
