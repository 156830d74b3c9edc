import { z } from 'zod';
import { readBackup, writeBackup } from '../../admin/backup/backup-format.js';
import { mergeBackup } from '../../admin/backup/merge-backup.js';
import { openFileLimit } from '../../admin/doctor/check-limits.js';
import { runChecks } from '../../admin/doctor/doctor.js';
import { CHECKS, type Diagnosis } from '../../admin/doctor/findings.js';
import { requestRebuild } from '../../admin/doctor/rebuild.js';
import { requireIntact } from '../../admin/doctor/require-intact.js';
import { route } from '../route.js';
import { count, strings, trueOrFalse } from '../values.js';

const DIAGNOSIS: z.ZodType<Diagnosis> = z.object({
  checked: z.object({ pages: count, members: count }),
  findings: z.array(z.object({ check: z.enum(CHECKS), problem: z.string(), mend: z.string(), examples: strings })),
  notes: strings,
});

export const STORAGE_ROUTES = {
  'POST /doctor': route({
    summary: 'Checks pages, indexes, reachability and limits, after rebuilding the indexes if asked',
    input: z.strictObject({ rebuild: trueOrFalse.default(false) }),
    output: DIAGNOSIS,
    async handle({ rebuild }, { node, supervisor, signal }) {
      if (rebuild) await requestRebuild(node.world.store);
      return runChecks(rebuild ? await supervisor.restart() : node, openFileLimit(), signal);
    },
  }),
  'GET /backup': route({
    summary: "A snapshot of the store, with the node's key and without its clicks",
    mediaType: 'application/octet-stream',
    // An iterator reads the store as it was when the iterator was made.
    async *download(_, { node }) {
      await requireIntact(node.world.store);
      yield* writeBackup(node.world.store.iterator());
    },
  }),
  'POST /restore': route({
    summary: "Brings a backup's pages back, and undoes no later write",
    output: z.object({ event: z.literal('done'), restored: count, private: count, kept: count, failed: count }),
    upload: async (_, { node, body }, emit) => emit({ event: 'done', ...(await mergeBackup(node, readBackup(body))) }),
  }),
};
