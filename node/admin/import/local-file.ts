import { randomUUID } from 'node:crypto';
import { constants, type FileHandle, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { NodeError } from '../../runtime/errors.js';
import type { ByteStream } from './bytes.js';
import type { ReaderContext } from './reader-context.js';

/** LevelDB needs room to compact. */
export const SPARE_DISK_BYTES: number = 64 * 1024 * 1024;

/** Opens the file that a request names in place of sending it. */
export async function openNamedFile(path: string): Promise<FileHandle> {
  // Opening a named pipe would otherwise wait for a writer.
  const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK).catch(() => undefined);
  if (handle !== undefined && (await handle.stat()).isFile()) return handle;
  await handle?.close();
  throw new NodeError('bad-file', `the node cannot read ${path}; send the file as the request's body`);
}

/** Copies a stream to a file that has no name, and so takes no room once it is closed or the process has ended. */
export async function copyToDisk(bytes: ByteStream, { world, signal }: ReaderContext): Promise<FileHandle> {
  let room = (await world.disk()).free - SPARE_DISK_BYTES;
  const path = join(world.scratchFolder ?? tmpdir(), `import-${randomUUID()}`);
  const handle = await open(path, 'wx+', 0o600);
  try {
    await rm(path);
    for await (const chunk of bytes) {
      signal?.throwIfAborted();
      if ((room -= chunk.length) < 0)
        throw new NodeError(
          'disk-full',
          'the disk lacks room for a copy of the archive; import it from a file that the node can read',
        );
      await handle.appendFile(chunk);
    }
    return handle;
  } catch (error) {
    await handle.close();
    throw error;
  }
}
