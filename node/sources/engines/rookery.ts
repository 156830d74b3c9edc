import { z } from 'zod';
import { type Engine, LIST_DEPTH, QUERY_MARK } from './engine.js';
import { firstJson, optionalText, readAnswer, uncheckedList, validItems } from './json.js';

const HEALTH = z.object({ peerId: z.string() });
const ANSWER = z.object({ results: uncheckedList });
const RESULT = z.object({ url: z.string(), title: optionalText, snippet: optionalText, date: optionalText });

/** A node of another swarm. It is asked as a visitor, and never for its own sources, so queries cannot go in circles. */
export const rookery: Engine = {
  operators: 'all',
  async detect(site) {
    const urls = site.folders.map((folder) => `${folder}api/v1/health`);
    const found = await firstJson(site, urls, HEALTH);
    return found ? [{ template: `${new URL('search', found.url).href}?q=${QUERY_MARK}&limit=${LIST_DEPTH}` }] : [];
  },
  read: ({ text }) => validItems(readAnswer(text, ANSWER).results, RESULT),
};
