import { Manifest, PROGRAM_VERSIONS } from '../../../protocol/mod.js';
import { MANIFEST_KEY, pinnedManifest } from '../../membership/join.js';
import { VISIBILITIES } from '../../pages/repository.js';
import type { Store, StoreWrite } from '../../runtime/world.js';
import { prefixOf, section } from '../../storage/sections.js';
import { type DataStamp, staleSections, stampWrite } from './derived-data.js';
import { bytesOfSections } from './disk-room.js';
import { addChecksums } from './entry-checksums.js';
import { keepHttpAddress } from './http-address.js';

/** What one call of a step has worked out. The writes and the cursor are stored in one batch. */
export interface StepBatch {
  /** The keys are those of the whole store, which start with `prefixOf` their section. */
  writes: StoreWrite[];
  /** It says where the next call goes on, and how much is done, from 0 to 1. It is missing after the last batch. */
  next?: { cursor: string; share: number };
}

/** One change to the source data of a store. It only reads: `migrate` writes what it returns. */
export interface MigrationStep {
  /** It ends the sentence "Upgrading the data folder:". */
  description: string;
  /** The free disk space that the step needs, beyond a small reserve. */
  bytesNeeded(store: Store): Promise<number>;
  batch(store: Store, cursor: string | undefined, folder: string): Promise<StepBatch>;
}

const FORMAT_1_STAMP: DataStamp = { analyser: 1, scoring: 1, index: 1 };

/**
 * A step's number is its place here, counted from 1, and a store records the number that it has reached. So new steps
 * go at the end, and none is ever removed. No step may change signed bytes.
 */
export const STEPS: readonly MigrationStep[] = [
  // The steps from here on lead from format 1 to format 2.
  {
    description: 'recording the versions that made the indexes',
    // If the indexes will have to be built again, the lack of room must show while the folder is still unchanged.
    bytesNeeded: (store) => bytesOfSections(store, staleSections(FORMAT_1_STAMP, PROGRAM_VERSIONS)),
    batch: () => Promise.resolve({ writes: [stampWrite(FORMAT_1_STAMP)] }),
  },
  {
    description: "taking the analyser's and the scoring's versions out of the manifest",
    bytesNeeded: () => Promise.resolve(0),
    async batch(store) {
      const manifest = await pinnedManifest(await section(store, 'membership'));
      const key = Buffer.concat([prefixOf('membership'), MANIFEST_KEY]);
      return { writes: manifest ? [{ type: 'put', key, value: Buffer.from(Manifest.encode(manifest)) }] : [] };
    },
  },
  ...VISIBILITIES.map((visibility): MigrationStep => ({
    description: `adding a checksum to each ${visibility} page`,
    // A version's row takes less than a twentieth of the room of a page.
    bytesNeeded: async (store) => Math.ceil((await bytesOfSections(store, [`${visibility}Pages`])) / 20),
    batch: (store, cursor) => addChecksums(store, visibility, cursor),
  })),
  {
    description: 'keeping the address of the web page',
    bytesNeeded: () => Promise.resolve(0),
    batch: async (store, _, folder) => ({ writes: await keepHttpAddress(store, folder) }),
  },
];
