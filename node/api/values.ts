import { z } from 'zod';

// Flags and query strings give text where JSON gives numbers and booleans. These schemas take either.

export function wholeNumber(least: number, most: number = Number.MAX_SAFE_INTEGER): z.ZodType<number, number | string> {
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  const error = `it must be a whole number ${range}`;
  return z.preprocess(
    (value: number | string) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.int({ error }).min(least, { error }).max(most, { error }),
  );
}

export const truth: z.ZodType<boolean, boolean | string> = z.union([z.boolean(), z.stringbool()], {
  error: 'it must be true or false',
});

export function oneOf<const T extends readonly string[]>(values: T): z.ZodType<T[number], T[number]> {
  return z.enum(values, { error: `it must be one of ${values.join(', ')}` });
}

/** The first fault in one line. The error must come from a parse with `reportInput`. */
export function describeFault({ issues: [issue] }: z.ZodError, label: (name: string) => string): string {
  if (issue.code === 'unrecognized_keys') return `${label(issue.keys[0])} is unknown; check its spelling`;
  if (issue.path.length === 0) return issue.message;
  const name = label(String(issue.path[0]));
  if (issue.input === undefined) return `${name} is missing; give it`;
  return `${name} cannot be ${JSON.stringify(issue.input).slice(0, 200)}: ${issue.message}`;
}

const MAX_LIST = 10_000;

export const NOTHING = z.object({});
export const count = z.int();
export const texts = z.array(z.string());
export const list = texts.max(MAX_LIST, `give at most ${MAX_LIST} at a time`);
export const filledList = list.min(1, 'give at least one');
