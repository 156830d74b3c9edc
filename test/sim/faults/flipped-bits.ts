import { pageId } from '../../../index/mod.js';
import { ENTRY_TABLE, entryKey } from '../../../node/pages/page-store.js';
import { prefixOf } from '../../../node/storage/sections.js';
import { Part } from '../../../protocol/mod.js';
import type { Machine, Machines, Running } from './machines.js';

interface Flip {
  machine: Machine;
  url: string;
  key: Buffer;
  damaged: Buffer;
}

/** Flips bits in the stored pages on the machines' disks, and tells no node. */
export class FlippedBits {
  private flips: Flip[] = [];

  constructor(private readonly machines: Machines) {}

  /** It is true while a disk still holds a page with a flipped bit, whether that disk is up or down. */
  get unhealed(): boolean {
    const remains = ({ machine, key, damaged }: Flip) => machine.disk.getSync(key)?.equals(damaged) === true;
    this.flips = this.flips.filter((flip) => this.machines.all.includes(flip.machine) && remains(flip));
    return this.flips.length > 0;
  }

  /** Lists the machine's pages that another holder has too, in the same version and undamaged. */
  candidates(machine: Running): string[] {
    const { machines } = this;
    const damaged = this.unhealed ? this.flips.map(({ url }) => url) : [];
    const others = machines.disks(machines.all.filter((other) => other !== machine && !other.leaving));
    return [...machines.disks([machine])[0]].flatMap(([url, { version }]) =>
      !damaged.includes(url) && others.some((disk) => disk.get(url)?.version.stamp === version.stamp) ? url : [],
    );
  }

  /** Flips one bit anywhere in a few of the records: in the signer, the header, the signature or the body. */
  async flip(machine: Running): Promise<void> {
    const { random } = this.machines.swarm;
    const below = (limit: number) => Math.floor(random() * limit);
    const urls = this.candidates(machine);
    for (let left = 1 + below(3); left > 0 && urls.length > 0; left--) {
      const [url] = urls.splice(below(urls.length), 1);
      const key = Buffer.concat([prefixOf('sharedPages'), entryKey(ENTRY_TABLE, pageId(url), Part.record)]);
      const damaged = Buffer.from(machine.disk.getSync(key)!);
      damaged[below(damaged.length)] ^= 1 << below(8);
      await machine.disk.put(key, damaged);
      this.flips.push({ machine, url, key, damaged });
      this.machines.tell(`a bit of ${url} flips on ${machine.id}`);
    }
  }
}
