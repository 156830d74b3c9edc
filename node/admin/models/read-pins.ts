import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { DEFAULT_PINS, MODEL_FILES, type ModelPins } from '../../inference/pins.js';
import { NodeError } from '../../runtime/errors.js';

const PINS_FILE = 'models.json';

const PIN = z.strictObject({
  name: z.string().regex(/^[\w.-]+\/[\w.-]+$/, 'write it like publisher/model'),
  revision: z.string().regex(/^[\w-]+$/, 'name a commit or a branch'),
  files: z.record(
    z.enum(MODEL_FILES),
    z.strictObject({
      bytes: z
        .int()
        .min(1)
        .max(2 ** 31),
      sha256: z.hash('sha256'),
    }),
  ),
});
const PINS = z.strictObject({
  embedder: PIN.extend({
    dimensions: z.int().min(32).max(1024).multipleOf(32),
    languages: z.array(z.string()).default([]),
  }).default(DEFAULT_PINS.embedder),
  'cross-encoder': PIN.default(DEFAULT_PINS['cross-encoder']),
});

/** Returns the models that a data folder uses: those that its `models.json` pins, or else the built-in ones. */
export async function readPins(folder: string): Promise<ModelPins> {
  const path = join(folder, PINS_FILE);
  try {
    return PINS.parse(JSON.parse((await readFile(path, 'utf8')).trim()));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return DEFAULT_PINS;
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const cause = issue ? `${issue.path.join('.')}: ${issue.message}` : (error as Error).message;
    throw new NodeError('bad-file', `cannot use ${path} (${cause}); correct it, or delete it`, { cause: error });
  }
}
