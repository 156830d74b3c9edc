import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const POLL_MS = 1000;

/** A failure is remembered, so that later parts do not spend as long on the same one. */
const making = new Map<string, Promise<string>>();

/** Returns a folder, which gets its name only when it is whole. If another process is making it, this one waits. */
export function madeOnce(folder: string, make: (draft: string) => Promise<void>): Promise<string> {
  if (!making.has(folder)) making.set(folder, makeUnlessThere(folder, make));
  return making.get(folder)!;
}

async function makeUnlessThere(folder: string, make: (draft: string) => Promise<void>): Promise<string> {
  mkdirSync(dirname(folder), { recursive: true });
  const prefix = `${basename(folder)}.draft-`;
  for (const name of readdirSync(dirname(folder)).filter((entry) => entry.startsWith(prefix))) {
    const [draft, pid] = [join(dirname(folder), name), name.slice(prefix.length)];
    while (existsSync(draft) && existsSync(`/proc/${pid}`)) await delay(POLL_MS);
    rmSync(draft, { recursive: true, force: true });
  }
  if (existsSync(folder)) return folder;
  const draft = `${folder}.draft-${process.pid}`;
  mkdirSync(draft);
  await make(draft);
  renameSync(draft, folder);
  return folder;
}
