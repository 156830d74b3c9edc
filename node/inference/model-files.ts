import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { MODEL_FILES, type ModelFile, type ModelPin, type ModelRole } from './pins.js';

/** This folder of the data folder holds one folder for each installed model. */
export const MODELS_FOLDER = 'models';
const READ_BYTES = 1024 * 1024;

/** A model is `damaged` if its folder holds anything else than the pinned files, such as another model. */
export const MODEL_STATES = ['ready', 'missing', 'damaged'] as const;
export type ModelState = (typeof MODEL_STATES)[number];

export function modelFolder(dataFolder: string, role: ModelRole): string {
  return join(dataFolder, MODELS_FOLDER, role);
}

export async function checkModel(folder: string, pin: ModelPin): Promise<ModelState> {
  const states = await Promise.all(MODEL_FILES.map((name) => checkModelFile(folder, pin, name)));
  return states.every((state) => state === states[0]) ? states[0] : 'damaged';
}

export async function checkModelFile(folder: string, pin: ModelPin, name: ModelFile): Promise<ModelState> {
  try {
    const file = await open(join(folder, name));
    try {
      if ((await file.stat()).size !== pin.files[name].bytes) return 'damaged';
      const hash = createHash('sha256');
      // One buffer serves every read, so the check adds next to nothing to the node's memory.
      const buffer = Buffer.allocUnsafe(READ_BYTES);
      for (let read; (read = (await file.read(buffer)).bytesRead) > 0;) hash.update(buffer.subarray(0, read));
      return hash.digest('hex') === pin.files[name].sha256 ? 'ready' : 'damaged';
    } finally {
      await file.close();
    }
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'missing' : 'damaged';
  }
}
