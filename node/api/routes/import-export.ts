import { z } from 'zod';
import { checkedExport } from '../../admin/doctor/require-intact.js';
import { countBlockedPages, countPrivatePages, exportPages } from '../../admin/export/exporter.js';
import { BLOCKED_PAGES_HEADER, PRIVATE_PAGES_HEADER } from '../../admin/export/options.js';
import type { ImportEvent } from '../../admin/import/events.js';
import { importFile } from '../../admin/import/importer.js';
import { route } from '../route.js';
import { count, strings, trueOrFalse } from '../values.js';

const counts = { shared: count, private: count, aliases: count, queued: count, skipped: count, refused: count };
const refusal = { event: z.literal('refused'), reason: z.string() };

const IMPORT_EVENT: z.ZodType<ImportEvent> = z.union([
  z.object({ event: z.literal('progress'), ...counts }),
  z.object({ ...refusal, line: count }),
  z.object({ ...refusal, record: count }),
  z.object({ event: z.literal('warning'), reason: z.string(), line: count }),
  z.object({
    event: z.literal('done'),
    ...counts,
    jobs: strings,
    withdrawn: count.optional(),
    warnings: count.optional(),
    stopped: z.string().optional(),
  }),
]);

export const IMPORT_EXPORT_ROUTES = {
  'POST /import': route({
    summary: 'Stores the pages of a JSON Lines or WARC file, or starts to crawl those of a bookmark file',
    input: z
      .strictObject({ private: trueOrFalse.optional(), publish: trueOrFalse.optional() })
      .refine((given) => !(given.private && given.publish), 'private and publish contradict each other; give one'),
    output: IMPORT_EVENT,
    upload: (options, { node, body, signal }, emit) => importFile(node, body, options, emit, signal),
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
