import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { checkModelFile, modelFolder } from '../../inference/model-files.js';
import { MODEL_FILES, type ModelFile, type ModelPin, type ModelRole } from '../../inference/pins.js';
import { NodeError } from '../../runtime/errors.js';

const HUB = 'https://huggingface.co';

/** A source gives the bytes of a model's files. Nothing that it gives is trusted. */
export interface ModelSource {
  /** This completes the words "the file from". */
  name: string;
  read(file: ModelFile, signal: AbortSignal): AsyncIterable<Uint8Array>;
}

export function folderSource(folder: string): ModelSource {
  return { name: folder, read: (file, signal) => createReadStream(join(folder, file), { signal }) };
}

/** Reads from Hugging Face or the mirror that `HF_ENDPOINT` names, through the proxy that the environment names. */
export function hubSource({ name, revision }: ModelPin): ModelSource {
  const endpoint = (process.env.HF_ENDPOINT || HUB).replace(/\/+$/, '');
  return {
    name: endpoint.replace(/\/\/[^/]*@/, '//'),
    async *read(file, signal) {
      const { EnvHttpProxyAgent, fetch } = await import('undici');
      const dispatcher = new EnvHttpProxyAgent({ headersTimeout: 120_000, bodyTimeout: 120_000 });
      try {
        const response = await fetch(`${endpoint}/${name}/resolve/${revision}/${file}`, { dispatcher, signal });
        if (!response.ok || response.body === null) throw new Error(`the server answers ${response.status}`);
        yield* response.body;
      } finally {
        await dispatcher.destroy();
      }
    },
  };
}

/**
 * Fetches those files of a model that are not in place, and returns whether there were any. Each is checked against its
 * pin before it takes its name, so an install that fails or is interrupted leaves no wrong file.
 */
export async function installModel(
  dataFolder: string,
  role: ModelRole,
  pin: ModelPin,
  source: ModelSource,
  { signal, onProgress }: { signal: AbortSignal; onProgress: (bytes: number) => void },
): Promise<boolean> {
  const folder = modelFolder(dataFolder, role);
  const partOf = (file: ModelFile): string => join(folder, `.${file}.part`);
  const fetched: ModelFile[] = [];
  let done = 0;
  try {
    for (const file of MODEL_FILES) {
      const { bytes, sha256 } = pin.files[file];
      if ((await checkModelFile(folder, pin, file)) !== 'ready') {
        const onRead = (read: number): void => onProgress(done + read);
        const chunks = verified(source.read(file, signal), { bytes, sha256 }, onRead);
        await mkdir(folder, { recursive: true, mode: 0o700 })
          .then(() => pipeline(chunks, createWriteStream(partOf(file), { flush: true }), { signal }))
          .catch((error: unknown) => {
            signal.throwIfAborted();
            throw failure(`${file} of ${pin.name} from ${source.name}`, error);
          });
        fetched.push(file);
      }
      done += bytes;
    }
    for (const file of fetched) await rename(partOf(file), join(folder, file));
    return fetched.length > 0;
  } finally {
    for (const file of MODEL_FILES) await rm(partOf(file), { force: true }).catch(() => {});
  }
}

export async function removeModel(dataFolder: string, role: ModelRole): Promise<void> {
  await rm(modelFolder(dataFolder, role), { recursive: true, force: true });
}

class WrongFileError extends Error {}

async function* verified(
  chunks: AsyncIterable<Uint8Array>,
  { bytes, sha256 }: ModelPin['files'][ModelFile],
  onRead: (bytes: number) => void,
): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let read = 0;
  for await (const chunk of chunks) {
    if ((read += chunk.length) > bytes) throw new WrongFileError();
    hash.update(chunk);
    onRead(read);
    yield chunk;
  }
  if (hash.digest('hex') !== sha256) throw new WrongFileError();
}

function failure(what: string, error: unknown): NodeError {
  if (error instanceof WrongFileError) {
    const why = 'is damaged or belongs to another model, since its SHA-256 is not the pinned one';
    return new NodeError('wrong-model', `${what} ${why}; nothing was installed, so try another source`);
  }
  const { cause = error } = error as Error;
  const why = (cause as NodeJS.ErrnoException).code === 'ENOENT' ? 'there is no such file' : (cause as Error).message;
  const advice = 'try again, or give --from a folder that holds a copy';
  return new NodeError('model-unavailable', `cannot fetch ${what}: ${why}; ${advice}`, { cause: error });
}
