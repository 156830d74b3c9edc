export * from './methods/admission.js';
export * from './records/admission-record.js';
export * from './records/admission-set.js';
export * from './records/admission-tree.js';
export * from './records/member-name.js';
export * from './model/clock.js';
export * from './methods/crawling.js';
export * from './model/digest.js';
export * from './methods/doctor.js';
export { publicKeyBytes } from './libp2p/identity.js';
export * from './libp2p/mod.js';
export * from './methods/links.js';
export * from './records/manifest.js';
export * from './model/method.js';
export * from './methods/pages.js';
export * from './methods/vectors.js';
export * from './records/record-signer.js';
export * from './records/vector-record.js';
export * from './records/page-body.js';
export * from './records/page-record.js';
export {
  BLOCK_KINDS,
  blocksFault,
  MAX_ANCHOR_LENGTH,
  MAX_BLOCK_LEVEL,
  MAX_BLOCKS,
  rangeFault,
  type StoredBlock,
  type StoredRange,
} from './records/page-structure.js';
export * from './rpc/peer-health.js';
export * from './rpc/peer-limits.js';
export * from './records/placement.js';
export * from './records/roster.js';
export * from './rpc/rpc.js';
export * from './shards/mod.js';
export * from './model/transport.js';
export * from './model/versions.js';
export * from './wire/page.js';
export * from './wire/results.js';
export * from './wire/swarm.js';
export * from './wire/vectors.js';
