import { z } from 'zod';
import { FOLDER_STATES, type FolderStatus } from '../../folders/folder-status.js';
import { route } from '../route.js';
import { count, wholeNumber } from '../values.js';

const LONGEST_WAIT_MS = 3_600_000;

export const FOLDER_PATH = { path: z.string().min(1, 'name a folder') };

export const FOLDER: z.ZodType<FolderStatus> = z.object({
  path: z.string(),
  state: z.enum(FOLDER_STATES),
  reason: z.string().optional(),
  pages: count,
  waiting: count,
  unread: count,
  problems: z.array(z.object({ path: z.string(), reason: z.string() })),
  unwatched: z.string().optional(),
});

export const FOLDER_ROUTES = {
  'GET /folders': route({
    summary: 'Lists the followed folders, after waiting up to waitMs for their changes to be searchable',
    input: z.object({ waitMs: wholeNumber(0, LONGEST_WAIT_MS).default(0) }),
    output: z.object({ folders: z.array(FOLDER), parsed: count }),
    async handle({ waitMs }, { node: { folders }, signal }) {
      const deadline = new AbortController();
      const timer = setTimeout(() => deadline.abort(), waitMs);
      signal.addEventListener('abort', () => deadline.abort());
      await folders.upToDate(deadline.signal).finally(() => clearTimeout(timer));
      return { folders: folders.status(), parsed: folders.parsed };
    },
  }),
  'POST /folders': route({
    summary: "Follows a folder on the node's machine, and keeps a private page for each of its documents",
    input: z.strictObject(FOLDER_PATH),
    output: FOLDER,
    handle: ({ path }, { node }) => node.folders.add(path),
  }),
  'POST /folders/remove': route({
    summary: 'Stops following a folder, and removes its pages',
    input: z.strictObject(FOLDER_PATH),
    output: z.object({ path: z.string(), removed: count, within: z.string().optional() }),
    handle: ({ path }, { node }) => node.folders.remove(path),
  }),
};
