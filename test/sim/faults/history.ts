import type { Page } from '../../../crawl/mod.js';
import { pageId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { isNewer } from '../../../node/pages/entry.js';
import { Publisher, type Write } from '../../../node/replication/publisher.js';
import type { Store } from '../../../node/runtime/world.js';
import { Part, unpackContent, type Version } from '../../../protocol/mod.js';

/** What one disk holds for each URL. The text is undefined after a removal. */
export type Copies = Map<string, { version: Version; text: string | undefined }>;

interface Attempt {
  /** Undefined for a removal. */
  page: Page | undefined;
  acknowledged: boolean;
}

const watchers = new WeakMap<Store, (writes: readonly Write[]) => (index: number, refusal?: string) => void>();
// oxlint-disable-next-line typescript/unbound-method
const { publish } = Publisher.prototype;
Publisher.prototype.publish = async function (this: Publisher, writes, scope, options) {
  // No scenario imports a file, so no page comes prepared.
  const answered = watchers.get(this['world'].store)?.(writes as readonly Write[]);
  const outcomes = await publish.call(this, writes, scope, options);
  outcomes.forEach((outcome, i) => void outcome.then((refusal) => answered?.(i, refusal)));
  return outcomes;
};

/** Every write that a crawler or an importer has made, in order, and whether the swarm acknowledged it. */
export class History {
  readonly writes = new Map<string, Attempt[]>();
  acknowledged = 0;
  /** By stamp. */
  private readonly texts = new Map<number, string | undefined>();

  constructor(private readonly tell: (event: string) => void) {}

  /** Records the writes of the node on this disk. Its crawler may be at work before its start has ended. */
  watch(disk: Store, writer: string): void {
    watchers.set(disk, (writes) => {
      const attempts = writes.map((write) => {
        const attempt: Attempt = { page: write.kind === 'page' ? write.page : undefined, acknowledged: false };
        const url = write.kind === 'page' ? write.page.url : write.url;
        this.writes.set(url, [...(this.writes.get(url) ?? []), attempt]);
        this.tell(`${writer} writes ${url}: ${attempt.page?.text.split('\n')[0] ?? 'removed'}`);
        return attempt;
      });
      return (i, refusal) => {
        if (!watchers.has(disk)) return;
        if (refusal !== undefined) return this.tell(`${writer} is refused: ${refusal}`);
        attempts[i].acknowledged = true;
        this.acknowledged++;
      };
    });
  }

  /** Nothing that a node does after its crash counts. */
  unwatch(disk: Store): void {
    watchers.delete(disk);
  }

  copiesOn(member: Node): Copies {
    const copies: Copies = new Map();
    for (const url of this.writes.keys()) {
      const version = member.shared.pages.version(pageId(url), Part.record);
      if (!version) continue;
      if (version.live && !this.texts.has(version.stamp)) {
        this.texts.set(version.stamp, unpackContent(member.shared.pages.record(version.id)!)?.text);
      }
      copies.set(url, { version, text: this.texts.get(version.stamp) });
    }
    return copies;
  }

  /** For each URL, the version that wins when these disks have met must be its last acknowledged write, or a later one. */
  losses(disks: Copies[]): string[] {
    return [...this.writes].flatMap(([url, attempts]) => {
      const last = attempts.findLastIndex(({ acknowledged }) => acknowledged);
      const copies = disks.flatMap((disk) => disk.get(url) ?? []);
      const { text } = copies.find((a) => !copies.some((b) => isNewer(b.version, a.version))) ?? {};
      if (last < 0 || attempts.slice(last).some(({ page }) => page?.text === text)) return [];
      const wanted = attempts[last].page?.text;
      return wanted === undefined ? `${url} was removed, and is back` : `${url} is "${text}", not "${wanted}"`;
    });
  }

  /** The pages that were written with the texts that these disks hold. */
  pagesOn(disks: Copies[]): Page[] {
    return [...this.writes].flatMap(([url, attempts]) => {
      const text = disks.find((disk) => disk.has(url))?.get(url)?.text;
      return attempts.find(({ page }) => page && page.text === text)?.page ?? [];
    });
  }
}
