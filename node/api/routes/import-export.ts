import { isAbsolute } from 'node:path';
import { z } from 'zod';
import { hasCredentials, normaliseUrl } from '../../../crawl/mod.js';
import { checkedExport } from '../../admin/doctor/require-intact.js';
import { countBlockedPages, countPrivatePages, exportPages } from '../../admin/export/exporter.js';
import { BLOCKED_PAGES_HEADER, PRIVATE_PAGES_HEADER } from '../../admin/export/options.js';
import { dropCheckpoints } from '../../admin/import/checkpoints.js';
import type { ImportEvent } from '../../admin/import/events.js';
import { importFile } from '../../admin/import/importer.js';
import { route } from '../route.js';
import { count, strings, trueOrFalse } from '../values.js';

const counts = { shared: count, private: count, aliases: count, queued: count, skipped: count, refused: count };
const refusal = { event: z.literal('refused'), reason: z.string() };
const warning = { event: z.literal('warning'), reason: z.string() };
const baseUrl = z.string().refine((text) => {
  const url = normaliseUrl(text);
  return url !== undefined && !hasCredentials(url);
}, 'it must be an http or https URL without a password');

const IMPORT_EVENT: z.ZodType<ImportEvent> = z.union([
  z.object({ event: z.literal('progress'), ...counts, resumed: count.optional(), fraction: z.number().optional() }),
  z.object({ ...refusal, line: count }),
  z.object({ ...refusal, record: count }),
  z.object({ ...refusal, byte: count }),
  z.object({ ...warning, line: count }),
  z.object({ ...warning, record: count }),
  z.object({
    event: z.literal('done'),
    ...counts,
    jobs: strings,
    withdrawn: count.optional(),
    warnings: count.optional(),
    resumed: count.optional(),
    kept: z.object({ id: z.string(), unchanged: z.boolean() }).optional(),
    stopped: z.string().optional(),
  }),
]);

export const IMPORT_EXPORT_ROUTES = {
  'POST /import': route({
    summary:
      'Stores the pages of a JSON Lines, ZIM, WARC, WET or WACZ file, or starts to crawl those of a bookmark file',
    input: z
      .strictObject({
        private: trueOrFalse.optional(),
        publish: trueOrFalse.optional(),
        baseUrl: baseUrl.optional(),
        restart: trueOrFalse.optional(),
        path: z.string().refine(isAbsolute, 'it must be an absolute path').optional(),
        keep: trueOrFalse.optional(),
      })
      .refine((given) => !(given.private && given.publish), 'private and publish contradict each other; give one'),
    output: IMPORT_EVENT,
    upload: (options, { node, body, signal }, emit) => importFile(node, body, options, emit, signal),
  }),
  'POST /import/finish': route({
    summary: 'Drops the checkpoints that imports were asked to keep',
    input: z.strictObject({ ids: strings }),
    output: z.object({}),
    handle: ({ ids }, { node }) => dropCheckpoints(node.world.store, ids).then(() => ({})),
  }),
  'GET /export': route({
    summary: "Writes this node's pages with its private ones, or the swarm's shared pages, as JSON Lines",
    input: z.strictObject({ swarm: trueOrFalse.optional(), withPrivate: trueOrFalse.optional() }),
    mediaType: 'application/x-ndjson',
    headers: async (options, { node }) => ({
      [PRIVATE_PAGES_HEADER]: String(await countPrivatePages(node, options)),
      [BLOCKED_PAGES_HEADER]: String(await countBlockedPages(node, options)),
    }),
    download: (options, { node }) => checkedExport(node.world.store, exportPages(node, options)),
  }),
};
