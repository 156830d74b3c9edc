import { z } from 'zod';
import { type FetchedText, LIST_DEPTH, type ProbedSite, SourceFailure } from './engine.js';

/** Engines leave a field out, or send null, where they have no text. */
export const optionalText: z.ZodType<string> = z.string().catch('');
/** The items of a list are checked one by one, so that a malformed one loses no other. */
export const uncheckedList: z.ZodType<unknown[]> = z.custom<unknown[]>(Array.isArray);

export function parseJson<Value>(text: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

export function readAnswer<Value>(text: string, schema: z.ZodType<Value>): Value {
  const value = parseJson(text, schema);
  if (value === undefined) throw new SourceFailure('its answer is no list of results');
  return value;
}

export function validItems<Item>(items: unknown[], schema: z.ZodType<Item>): Item[] {
  return items.slice(0, LIST_DEPTH).flatMap((item) => schema.safeParse(item).data ?? []);
}

/** Returns the first of the URLs' documents that fits the schema. */
export async function firstJson<Value>(
  site: ProbedSite,
  urls: string[],
  schema: z.ZodType<Value>,
): Promise<(FetchedText & { value: Value }) | undefined> {
  for (const url of new Set(urls)) {
    const fetched = await site.tryFetch(url);
    const value = fetched && parseJson(fetched.text, schema);
    if (fetched !== undefined && value !== undefined) return { ...fetched, value };
  }
  return undefined;
}
