import { addDigests, digestOf } from '../model/digest.js';
import type { PeerId } from '../model/transport.js';
import type { AdmissionRecords } from '../wire/swarm.js';
import { readStatement, recordsOf, type Statement, STATEMENT_KINDS } from './admission-record.js';
import { AdmissionTree, type TreeRoots } from './admission-tree.js';
import type { RecordSigner } from './record-signer.js';

/** The whole set must fit into one message beside the roster. This is room for about 6,000 admissions. */
const MAX_BYTES = 2 * 1024 * 1024;
const BYTES_BESIDE_PAYLOAD = 160;

/** Holds a swarm's admissions and expulsions. Sets that have merged the same records are equal. */
export class AdmissionSet {
  private statements = new Map<number, Statement>();
  private cachedTree: AdmissionTree | undefined;
  digest = 0;

  constructor(
    private readonly recordSigner: RecordSigner,
    private roots: TreeRoots,
  ) {}

  get tree(): AdmissionTree {
    return (this.cachedTree ??= new AdmissionTree(this.roots, [...this.statements.values()]));
  }

  setRoots(roots: TreeRoots): void {
    this.roots = roots;
    this.cachedTree = undefined;
  }

  records(): AdmissionRecords {
    return recordsOf([...this.statements.values()]);
  }

  /** Returns the tree as it would be with one more statement. */
  treeWith(statement: Statement): AdmissionTree {
    return new AdmissionTree(this.roots, [...this.statements.values(), statement]);
  }

  /** Keeps the records whose signers were ever let in. `valid` is false if any record was malformed or forged. */
  merge(records: AdmissionRecords): { changed: boolean; valid: boolean } {
    const fresh: Statement[] = [];
    for (const kind of STATEMENT_KINDS) {
      for (const signed of records[`${kind}s`]) {
        if (this.statements.has(digestOf(signed.signature))) continue;
        const statement = readStatement(this.recordSigner, kind, signed);
        if (statement === undefined) return { changed: false, valid: false };
        fresh.push(statement);
      }
    }
    if (fresh.length === 0) return { changed: false, valid: true };
    const before = this.digest;
    this.keep(this.connected([...this.statements.values(), ...fresh]));
    if ([...this.statements.values()].reduce((sum, each) => sum + sizeOf(each), 0) > MAX_BYTES) this.trim();
    return { changed: this.digest !== before, valid: true };
  }

  private connected(statements: Statement[]): Statement[] {
    const named = new Map<PeerId, PeerId[]>();
    for (const { kind, signer, peers } of statements) {
      if (kind !== 'admission' && kind !== 'sponsorship') continue;
      if (!named.has(signer)) named.set(signer, []);
      named.get(signer)?.push(...peers);
    }
    const reached = new Set([this.roots.founder, ...this.roots.firstMembers]);
    for (const peer of reached) for (const next of named.get(peer) ?? []) reached.add(next);
    return statements.filter(({ signer }) => reached.has(signer));
  }

  /** Keeps the statements of the signers nearest to the founder, so a flood cannot keep its own expulsion out. */
  private trim(): void {
    const { places } = this.tree;
    const depth = ({ signer }: Statement): number => places.get(signer)?.superiors.length ?? places.size;
    const ranked = [...this.statements.values()].sort((a, b) => depth(a) - depth(b) || a.stamp - b.stamp);
    let left = MAX_BYTES;
    this.keep(ranked.filter((statement) => (left -= sizeOf(statement)) >= 0));
  }

  private keep(statements: Statement[]): void {
    this.statements = new Map(statements.map((statement) => [statement.stamp, statement]));
    this.digest = [...this.statements.keys()].reduce(addDigests, 0);
    this.cachedTree = undefined;
  }
}

function sizeOf({ signed }: Statement): number {
  return signed.payload.length + BYTES_BESIDE_PAYLOAD;
}
