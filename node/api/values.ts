import { z } from 'zod';
import { NodeError } from '../runtime/errors.js';

// Flags and query strings give text where JSON gives numbers and booleans. These schemas take either.

export function wholeNumber(least: number, most?: number): z.ZodType<number, number | string> {
  const error = `it must be a whole number ${most === undefined ? `of ${least} or more` : `from ${least} to ${most}`}`;
  const number = z.int({ error }).min(least, { error });
  return z.preprocess(
    (value: number | string) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    most === undefined ? number : number.max(most, { error }),
  );
}

export const trueOrFalse: z.ZodType<boolean, boolean | string> = z.preprocess(
  (value: boolean | string) => z.stringbool().safeParse(value).data ?? value,
  z.boolean('it must be true or false'),
);

/** The values are in lower case, and are taken in any. `synonyms` maps other words to the values that they mean. */
export function oneOf<const T extends readonly string[]>(
  values: T,
  synonyms: Record<string, T[number]> = {},
): z.ZodType<T[number], T[number]> {
  const meanings = new Map([...values.map((value) => [value, value] as const), ...Object.entries(synonyms)]);
  return z.preprocess(
    (given: T[number]) => (typeof given === 'string' && meanings.get(given.trim().toLowerCase())) || given,
    z.enum(values, { error: `it must be one of ${values.join(', ')}` }),
  );
}

/** Forms send their unfilled fields as empty parameters, so those count as absent. Only a query may be empty. */
export function filledQuery(parameters: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(parameters).filter(([name, value]) => value !== '' || name === 'q'));
}

/** Throws a `bad-request` that states the first fault in one line. `label` gives a field's name as the user knows it. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown, label = (name: string): string => name): T {
  const parsed = schema.safeParse(input, { reportInput: true });
  if (!parsed.success) throw new NodeError('bad-request', describeIssue(parsed.error.issues[0], label));
  return parsed.data;
}

function describeIssue(issue: z.core.$ZodIssue, label: (name: string) => string): string {
  if (issue.code === 'unrecognized_keys') return `${label(issue.keys[0])} is unknown; check its spelling`;
  if (issue.path.length === 0) return issue.message;
  const name = label(String(issue.path[0]));
  if (issue.input === undefined) return `${name} is missing; give it`;
  return `${name} cannot be ${JSON.stringify(issue.input).slice(0, 200)}: ${issue.message}`;
}

const MAX_LIST = 10_000;

export const count = z.int();
export const progress = z.object({ done: count, total: count });
export const strings = z.array(z.string());
export const list = strings.max(MAX_LIST, `give at most ${MAX_LIST} at a time`);
export const nonEmptyList = list.min(1, 'give at least one');
