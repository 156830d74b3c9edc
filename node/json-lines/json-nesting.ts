/** A parsed array or object takes about a hundred times the memory of its two brackets, so both are bounded. */
export const MAX_JSON_DEPTH = 1000;
export const MAX_JSON_CONTAINERS = 1_000_000;

/** Names the limit that a JSON text is past, without parsing it. The text need not be valid. */
export function nestingFault(json: string): string | undefined {
  if (json.length <= MAX_JSON_DEPTH) return undefined;
  let [depth, containers] = [0, 0];
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') at = endOfString(json, at);
    else if (character === ']' || character === '}') depth--;
    else if (character !== '[' && character !== '{') continue;
    else if (++depth > MAX_JSON_DEPTH) return 'is nested deeper than the limit of 1,000 levels';
    else if (++containers > MAX_JSON_CONTAINERS) return 'has more than the limit of 1,000,000 arrays and objects';
  }
  return undefined;
}

/** Returns the place of the first quote after `start` that an even number of backslashes precedes. */
function endOfString(json: string, start: number): number {
  for (let end = start; (end = json.indexOf('"', end + 1)) >= 0;) {
    let before = end - 1;
    while (json[before] === '\\') before--;
    if ((end - before) % 2 === 1) return end;
  }
  return json.length;
}
