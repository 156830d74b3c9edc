import { z } from 'zod';
import { whySiteIsEmpty } from '../../search/site-search.js';
import { route } from '../route.js';

export const SITE_SEARCH_ROUTES = {
  'GET /site-search': route({
    summary: 'Lists the sites of --site-search, and says for each that has no shared page why that is',
    output: z.object({ sites: z.array(z.object({ url: z.string(), problem: z.string().optional() })) }),
    handle: async (_, { node, sites }) => ({
      sites: await Promise.all(
        sites.map(async (site) => ({ url: site.href, problem: await whySiteIsEmpty(node.searcher, site) })),
      ),
    }),
  }),
};
