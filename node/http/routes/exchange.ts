import { z } from 'zod';
import { type ImportEvent, importPages } from '../../import/importer.js';
import { readJsonLines } from '../../import/json-lines.js';
import { type Route, route } from '../route.js';
import { count, truth } from '../values.js';

const counts = { shared: count, private: count, queued: count, refused: count };

const IMPORT_EVENT: z.ZodType<ImportEvent> = z.discriminatedUnion('event', [
  z.object({ event: z.literal('progress'), ...counts }),
  z.object({ event: z.literal('refused'), line: count, reason: z.string() }),
  z.object({ event: z.literal('done'), ...counts, stopped: z.string().optional() }),
]);

export const EXCHANGE_ROUTES: Route[] = [
  route({
    method: 'POST',
    path: '/import',
    summary: 'Stores the pages of a JSON Lines file',
    access: 'operator',
    input: z.strictObject({ private: truth.default(false) }),
    output: IMPORT_EVENT,
    upload: (options, { node, body }, emit) => importPages(node, readJsonLines(body), options, emit),
  }),
];
