import { SynonymList, SynonymListError } from '../../../index/mod.js';
import { NodeError } from '../../runtime/errors.js';
import { DURABLY, type Store } from '../../runtime/world.js';

const MAX_SYNONYM_BYTES = 256 * 1024;
const KEY = Buffer.from('list');

/** Holds the operator's list of synonyms, which applies to every search at this node and to none at another. */
export class OwnSynonyms {
  private parsed: SynonymList | undefined;

  private constructor(
    private readonly store: Store,
    private written: string,
  ) {}

  static async open(store: Store): Promise<OwnSynonyms> {
    return new OwnSynonyms(store, (await store.get(KEY))?.toString() ?? '');
  }

  /** This is the list as the operator wrote it. */
  get text(): string {
    return this.written;
  }

  get list(): SynonymList | undefined {
    return this.written === '' ? undefined : (this.parsed ??= new SynonymList(this.written));
  }

  /** Replaces the list, and returns its number of rules. A list with a fault changes nothing. */
  async set(text: string): Promise<number> {
    requireListSize(Buffer.byteLength(text));
    const list = parseList(text);
    const written = text.trim() === '' ? '' : text.replace(/\r\n?/g, '\n');
    await this.store.put(KEY, Buffer.from(written), DURABLY);
    [this.written, this.parsed] = [written, list];
    return list.rules;
  }
}

export function requireListSize(bytes: number): void {
  if (bytes <= MAX_SYNONYM_BYTES) return;
  throw new NodeError('too-large', `the list of synonyms is over ${MAX_SYNONYM_BYTES / 1024} KiB; shorten it`);
}

function parseList(text: string): SynonymList {
  try {
    return new SynonymList(text);
  } catch (error) {
    if (!(error instanceof SynonymListError)) throw error;
    throw new NodeError('bad-request', `the synonyms are not saved: ${error.message}`, { cause: error });
  }
}
