import { z } from 'zod';
import { type Engine, QUERY_MARK } from './engine.js';
import { readFeed } from './feed.js';
import { firstJson, optionalText, readAnswer, uncheckedList, validItems } from './json.js';

const CONFIG = z.object({ engines: uncheckedList, instance_name: z.string() });
const ANSWER = z.object({ results: uncheckedList });
const RESULT = z.object({
  url: z.string(),
  title: optionalText,
  content: optionalText,
  // searx words `publishedDate` for people, and gives the time in `pubdate`. SearXNG gives it in `publishedDate`.
  pubdate: optionalText,
  publishedDate: optionalText,
});

/** SearXNG, and searx, from which it was forked. An instance serves only the formats that its settings list. */
export const searxng: Engine = {
  operators: ['site', 'filetype'],
  whenForbidden: 'its operator must add json to search.formats in its settings.yml',
  async detect(site) {
    const urls = site.folders.map((folder) => `${folder}config`);
    const found = await firstJson(site, urls, CONFIG);
    if (found === undefined) return [];
    return ['json', 'rss'].map((format) => ({
      template: `${new URL('search', found.url).href}?q=${QUERY_MARK}&format=${format}`,
      title: found.value.instance_name,
    }));
  },
  read(answer, { template }) {
    if (template.endsWith('=rss')) return readFeed(answer);
    return validItems(readAnswer(answer.text, ANSWER).results, RESULT).map((result) => ({
      url: result.url,
      title: result.title,
      snippet: result.content,
      date: result.pubdate || result.publishedDate,
    }));
  },
};
