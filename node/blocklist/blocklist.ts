import { hostOf, siteContains } from '../../crawl/mod.js';
import { DURABLY, type Store } from '../runtime/world.js';
import { LISTS_KEY } from '../storage/identity.js';
import { section } from '../storage/sections.js';

const URL_KEYS = { gt: LISTS_KEY };
/** A URL's value is empty if it was removed. `EXCEPTED` marks one that was imported into a removed site. */
const NOTHING = Buffer.alloc(0);
const EXCEPTED = Buffer.of(1);

/** Tells whether a host matches one of the names. A name covers its subdomains, and every port unless it gives one. */
export function isAmong(names: ReadonlySet<string>, host: string): boolean {
  if (names.size === 0) return false;
  for (let name = host; ; name = name.slice(name.indexOf('.') + 1)) {
    if (names.has(name) || names.has(name.replace(/:\d+$/, ''))) return true;
    if (!name.includes('.')) return false;
  }
}

function decodeLists(row: Buffer | undefined): { blocked: string[]; sites: string[] } {
  return { blocked: [], sites: [], ...(JSON.parse(row?.toString() ?? '{}') as object) };
}

/** What this node keeps out of its own searches: blocked hosts, and the sites and pages that its operator removed. */
export class Blocklist {
  private blocked = new Set<string>();
  private sites: string[] = [];
  /** Single URLs may be many, so they are looked up in the store. */
  private hasUrls = false;

  /** An interrupted import must not pass over pages that were deleted since, so each removal clears its checkpoints. */
  private constructor(
    private readonly store: Store,
    private readonly importCheckpoints: Store,
  ) {}

  static async open(store: Store): Promise<Blocklist> {
    const list = new Blocklist(await section(store, 'blocklist'), await section(store, 'importCheckpoints'));
    const { blocked, sites } = decodeLists(await list.store.get(LISTS_KEY));
    list.blocked = new Set(blocked);
    list.sites = sites;
    list.hasUrls = (await list.store.keys({ ...URL_KEYS, limit: 1 }).all()).length > 0;
    return list;
  }

  get hasBlocks(): boolean {
    return this.blocked.size > 0;
  }

  get hasRemovals(): boolean {
    return this.hasUrls || this.sites.length > 0;
  }

  blockedHosts(): string[] {
    return [...this.blocked].sort();
  }

  isBlocked(host: string): boolean {
    return isAmong(this.blocked, host);
  }

  isRemoved(url: string): boolean {
    const stored = this.hasUrls ? this.store.getSync(Buffer.from(url)) : undefined;
    return stored === undefined ? this.isInRemovedSite(url) : stored.length === 0;
  }

  isInRemovedSite(url: string): boolean {
    return this.sites.some((site) => siteContains(site, url));
  }

  hides(url: string): boolean {
    return this.isBlocked(hostOf(url)) || this.isRemoved(url);
  }

  async setBlocked(hosts: string[], blocked: boolean): Promise<void> {
    for (const host of hosts) this.blocked[blocked ? 'add' : 'delete'](host);
    await this.save();
    if (blocked && hosts.length > 0) await this.importCheckpoints.clear();
  }

  /** Adds the hosts and sites of another copy of the stored lists. */
  include(row: Buffer): Promise<void> {
    const { blocked, sites } = decodeLists(row);
    this.sites = [...new Set([...this.sites, ...sites])];
    return this.setBlocked(blocked, true);
  }

  async hideSite(site: string): Promise<void> {
    this.sites = [...new Set([...this.sites, site])];
    await this.save();
    await this.importCheckpoints.clear();
    for await (const [key, value] of this.hasUrls ? this.store.iterator(URL_KEYS) : []) {
      if (value.length > 0 && siteContains(site, key.toString())) await this.store.del(key, DURABLY);
    }
  }

  /** Ends the removal of these URLs alone. The rest of a removed site stays removed. */
  async allow(urls: string[]): Promise<void> {
    const removed = urls.filter((url) => this.isRemoved(url));
    if (removed.length === 0) return;
    this.hasUrls = true;
    await this.store.batch(
      removed.map((url) => {
        const key = Buffer.from(url);
        return this.isInRemovedSite(url) ? { type: 'put', key, value: EXCEPTED } : { type: 'del', key };
      }),
      DURABLY,
    );
  }

  async hideUrls(urls: string[]): Promise<void> {
    this.hasUrls ||= urls.length > 0;
    await this.store.batch(
      urls.map((url) => ({ type: 'put', key: Buffer.from(url), value: NOTHING })),
      DURABLY,
    );
    if (urls.length > 0) await this.importCheckpoints.clear();
  }

  /** Stops hiding these URLs, the sites that contain them, and every URL and site that `covers` accepts. */
  async unhide(urls: string[], covers: (url: string) => boolean): Promise<void> {
    const sites = this.sites.filter(
      (site) => !covers(`http://${site}`) && !urls.some((url) => siteContains(site, url)),
    );
    if (sites.length < this.sites.length) {
      this.sites = sites;
      await this.save();
    }
    if (!this.hasUrls) return;
    const named = new Set(urls);
    for await (const key of this.store.keys(URL_KEYS)) {
      if (named.has(key.toString()) || covers(key.toString())) await this.store.del(key);
    }
  }

  private save(): Promise<void> {
    const lists = { blocked: [...this.blocked], sites: this.sites };
    return this.store.put(LISTS_KEY, Buffer.from(JSON.stringify(lists)), DURABLY);
  }
}
