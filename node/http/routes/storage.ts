import { z } from 'zod';
import { NodeError } from '../../errors.js';
import type { Node } from '../../node.js';
import { readBackup, writeBackup } from '../../storage/backup-format.js';
import { openFileLimit } from '../../storage/check-limits.js';
import { examine } from '../../storage/doctor.js';
import { CHECKS, type Diagnosis } from '../../storage/findings.js';
import { mergeBackup } from '../../storage/merge-backup.js';
import { askForRebuild } from '../../storage/rebuild.js';
import { download, type Route, route } from '../route.js';
import { count, NOTHING, texts, truth } from '../values.js';

const DIAGNOSIS: z.ZodType<Diagnosis> = z.object({
  checked: z.object({ pages: count, members: count }),
  findings: z.array(z.object({ check: z.enum(CHECKS), problem: z.string(), mend: z.string(), examples: texts })),
  notes: texts,
});

export const STORAGE_ROUTES: Route[] = [
  route({
    method: 'POST',
    path: '/doctor',
    summary: 'Checks pages, indexes, reachability and limits, after rebuilding the indexes if asked',
    access: 'operator',
    input: z.strictObject({ rebuild: truth.default(false) }),
    output: DIAGNOSIS,
    handle: async ({ rebuild }, { node, signal }) =>
      examine((rebuild ? await rebuilt(node) : node).core, openFileLimit(), signal),
  }),
  download({
    method: 'GET',
    path: '/backup',
    summary: "A snapshot of the whole store, the node's key included",
    access: 'operator',
    input: NOTHING,
    mediaType: 'application/octet-stream',
    // An iterator reads the store as it was when the iterator was made.
    async *chunks(_, { node }) {
      yield* writeBackup(node.core.world.store.iterator());
    },
  }),
  route({
    method: 'POST',
    path: '/restore',
    summary: "Brings a backup's pages back, and undoes no later write",
    access: 'operator',
    input: NOTHING,
    output: z.object({ event: z.literal('done'), restored: count, private: count, kept: count, failed: count }),
    upload: async (_, { node, body }, emit) => emit({ event: 'done', ...(await mergeBackup(node, readBackup(body))) }),
  }),
];

async function rebuilt({ core: { world } }: Node): Promise<Node> {
  if (world.keeper === undefined) throw new NodeError('bad-request', 'this node cannot restart; stop it, then rebuild');
  await askForRebuild(world.store);
  return world.keeper.restart();
}
