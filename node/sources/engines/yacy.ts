import { z } from 'zod';
import { type Engine, LIST_DEPTH, QUERY_MARK, TRIAL_QUERY } from './engine.js';
import { firstJson, optionalText, readAnswer, uncheckedList, validItems } from './json.js';
import { htmlToText } from './markup.js';

const ANSWER = z.object({ channels: z.tuple([z.object({ items: uncheckedList })], z.unknown()) });
const ITEM = z.object({ link: z.string(), title: optionalText, description: optionalText, pubDate: optionalText });

/** A YaCy peer. With `resource=global` it asks its own network too, if it has one. A description is HTML. */
export const yacy: Engine = {
  operators: ['site', 'filetype', 'inurl'],
  async detect(site) {
    const urls = site.folders.map((folder) => `${folder}yacysearch.json?query=${TRIAL_QUERY}&resource=local`);
    const found = await firstJson(site, urls, ANSWER);
    const options = `maximumRecords=${LIST_DEPTH}&resource=global&contentdom=text`;
    return found ? [{ template: `${found.url.split('?')[0]}?query=${QUERY_MARK}&${options}` }] : [];
  },
  read: ({ text }) =>
    validItems(readAnswer(text, ANSWER).channels[0].items, ITEM).map(({ link, title, description, pubDate }) => ({
      url: link,
      title,
      snippet: htmlToText(description),
      date: pubDate,
    })),
};
