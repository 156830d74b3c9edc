import { hostOf, siteContains } from '../../crawl/mod.js';
import { DURABLY, type Store } from '../runtime/world.js';
import { section } from '../storage/sections.js';

const LISTS_KEY = Buffer.from('!');
const URL_KEYS = { gt: LISTS_KEY };
const NOTHING = Buffer.alloc(0);

/** Tells whether a host matches one of the names. A name covers its subdomains, and every port unless it gives one. */
export function isAmong(names: ReadonlySet<string>, host: string): boolean {
  if (names.size === 0) return false;
  for (let name = host; ; name = name.slice(name.indexOf('.') + 1)) {
    if (names.has(name) || names.has(name.replace(/:\d+$/, ''))) return true;
    if (!name.includes('.')) return false;
  }
}

/** What this node keeps out of its own searches: blocked hosts, and the sites and pages that its operator removed. */
export class Blocklist {
  private blocked = new Set<string>();
  private sites: string[] = [];
  /** Single URLs may be many, so they are looked up in the store. */
  private hasUrls = false;

  private constructor(private readonly store: Store) {}

  static async open(store: Store): Promise<Blocklist> {
    const list = new Blocklist(await section(store, 'blocklist'));
    const stored = (await list.store.get(LISTS_KEY))?.toString() ?? '{}';
    const { blocked = [], sites = [] } = JSON.parse(stored) as { blocked?: string[]; sites?: string[] };
    list.blocked = new Set(blocked);
    list.sites = sites;
    list.hasUrls = (await list.store.keys({ ...URL_KEYS, limit: 1 }).all()).length > 0;
    return list;
  }

  get hasBlocks(): boolean {
    return this.blocked.size > 0;
  }

  blockedHosts(): string[] {
    return [...this.blocked].sort();
  }

  isBlocked(host: string): boolean {
    return isAmong(this.blocked, host);
  }

  isRemoved(url: string): boolean {
    if (this.sites.some((site) => siteContains(site, url))) return true;
    return this.hasUrls && this.store.getSync(Buffer.from(url)) !== undefined;
  }

  hides(url: string): boolean {
    return this.isBlocked(hostOf(url)) || this.isRemoved(url);
  }

  setBlocked(hosts: string[], blocked: boolean): Promise<void> {
    for (const host of hosts) this.blocked[blocked ? 'add' : 'delete'](host);
    return this.save();
  }

  hideSite(site: string): Promise<void> {
    this.sites = [...new Set([...this.sites, site])];
    return this.save();
  }

  async hideUrls(urls: string[]): Promise<void> {
    this.hasUrls ||= urls.length > 0;
    await this.store.batch(
      urls.map((url) => ({ type: 'put', key: Buffer.from(url), value: NOTHING })),
      DURABLY,
    );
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
