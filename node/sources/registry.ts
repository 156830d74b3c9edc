import { hostOf } from '../../crawl/mod.js';
import { parseAddress } from '../crawling/address.js';
import { NodeError } from '../runtime/errors.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { discover } from './discovery.js';
import { type EngineKind, type SearchEndpoint, SourceFailure } from './engines/engine.js';
import { oneLine, type SourceAccess, SourceClient } from './source-client.js';

const MAX_SOURCES = 16;
const MAX_NAME = 40;
const MAX_MESSAGE = 400;
const NAME = new RegExp(`^[\\p{L}\\p{N}][\\p{L}\\p{N}._:-]{0,${MAX_NAME - 1}}$`, 'u');
/** Results name this node's own list with this word, so no source may have it. */
export const OWN_LIST = 'swarm';

/** Describes a source to the operator. It never holds a password. */
export interface SourceInfo {
  name: string;
  kind: EngineKind;
  url: string;
  /** Queries are sent to this host. */
  host: string;
  /** Whether visitors may ask it too, and not only the operator. */
  public: boolean;
}

export interface NewSource {
  url: string;
  name?: string;
  public?: boolean;
}

export type StoredSource = Omit<SourceInfo, 'host'> & SourceAccess & { endpoint: SearchEndpoint };

/** Holds the other engines that the operator has added. No peer learns of them. */
export class SourceRegistry {
  private constructor(
    private readonly world: World,
    private readonly store: Store,
    private readonly sources: Map<string, StoredSource>,
  ) {}

  static async open(world: World): Promise<SourceRegistry> {
    const store = await section(world.store, 'sources');
    const stored = (await store.values().all()).map((value) => JSON.parse(value.toString()) as StoredSource);
    return new SourceRegistry(world, store, new Map(stored.map((source) => [source.name, source])));
  }

  /** Returns the sources that the operator, or else a visitor, may ask, by name. */
  offeredTo(operator: boolean): StoredSource[] {
    const offered = [...this.sources.values()].filter((source) => operator || source.public);
    return offered.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  all(): SourceInfo[] {
    return this.offeredTo(true).map(infoOf);
  }

  /** Adding an engine again replaces its entry, which keeps its name unless another is given. */
  async add(request: NewSource): Promise<SourceInfo> {
    const { url, credentials } = parseAddress(request.url);
    if (request.name !== undefined && (!NAME.test(request.name) || request.name === OWN_LIST)) {
      const rule = `up to ${MAX_NAME} letters, digits, dots and dashes, and is not "${OWN_LIST}"`;
      throw new NodeError('bad-request', `a source's name has ${rule}; choose another`);
    }
    const access = { url, authorization: credentials?.authorization };
    const { kind, endpoint } = await discover(new SourceClient(this.world, access), url).catch((error: unknown) => {
      if (!(error instanceof SourceFailure)) throw error;
      throw new NodeError('bad-source', `${url} cannot be added: ${oneLine(error.message, MAX_MESSAGE)}`);
    });
    const earlier = this.offeredTo(true).find((source) => source.endpoint.template === endpoint.template);
    const name = request.name ?? earlier?.name ?? this.unusedName(endpoint);
    if (name !== earlier?.name && this.sources.has(name)) {
      throw new NodeError('bad-request', `another source is called ${name}; remove it, or choose another name`);
    }
    if (earlier === undefined && this.sources.size >= MAX_SOURCES) {
      throw new NodeError('bad-request', `there are ${MAX_SOURCES} sources already; remove one`);
    }
    const { template, articleUrl } = endpoint;
    const source = { name, kind, ...access, public: request.public ?? false, endpoint: { template, articleUrl } };
    const replaced = earlier === undefined ? [] : [earlier.name];
    for (const old of replaced) this.sources.delete(old);
    this.sources.set(name, source);
    await this.store.batch(
      [
        ...replaced.map((old) => ({ type: 'del' as const, key: Buffer.from(old) })),
        { type: 'put', key: Buffer.from(name), value: Buffer.from(JSON.stringify(source)) },
      ],
      DURABLY,
    );
    return infoOf(source);
  }

  /** Takes a source's name or its URL. */
  async remove(text: string): Promise<void> {
    const source = this.sources.get(text) ?? this.offeredTo(true).find(({ url }) => url === text || url === `${text}/`);
    if (source === undefined) {
      throw new NodeError('not-found', 'there is no source of that name; "rookery source" lists them');
    }
    await this.store.del(Buffer.from(source.name), DURABLY);
    this.sources.delete(source.name);
  }

  private unusedName({ title = '', template }: SearchEndpoint): string {
    const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
    const wanted = [words.join('-'), hostOf(template), 'source']
      .map((text) => text.slice(0, MAX_NAME - 3))
      .find((text) => NAME.test(text) && text !== OWN_LIST)!;
    let name = wanted;
    for (let number = 2; this.sources.has(name); number++) name = `${wanted}-${number}`;
    return name;
  }
}

function infoOf({ name, kind, url, endpoint, public: isPublic }: StoredSource): SourceInfo {
  return { name, kind, url, host: hostOf(endpoint.template), public: isPublic };
}
