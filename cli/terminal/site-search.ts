import type { Client } from '../../node/mod.js';
import { clean } from './output.js';

/** Gives the script line for the sites of `--site-search`, and says of each whether its box can find anything. */
export async function describeSiteSearch(client: Client, http: string): Promise<string[]> {
  const { sites } = await client.get('/site-search');
  if (sites.length === 0) return [];
  return [
    ...sites.map(({ url, problem }) =>
      clean(problem ? `The search box of ${url} finds nothing yet. ${problem}` : `The search box of ${url} is ready.`),
    ),
    `This line adds the box to a page: <script src="${http}/site-search/search.js" defer></script>`,
  ];
}
