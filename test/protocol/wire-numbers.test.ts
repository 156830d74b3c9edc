// Members of different releases must agree on these numbers. Add rows, and never change one or use its number again.
import { expect, test } from 'vitest';
import * as protocol from '../../protocol/mod.js';

test('methods keep their ids', () => {
  const methods = Object.entries(protocol).flatMap(([name, value]) =>
    typeof value === 'object' && 'request' in value ? [[name, value.id] as const] : [],
  );
  expect(Object.fromEntries(methods)).toEqual({
    GET_MANIFEST: 1,
    PROBE: 2,
    EXCHANGE_ROSTERS: 3,
    GET_ACTIVITY: 4,
    GET_HEADERS: 5,
    WRITE_RECORDS: 6,
    COMPARE: 7,
    LIST_VERSIONS: 8,
    GET_ENTRIES: 9,
    PUSH_ENTRIES: 10,
    CATCH_UP: 11,
    READ_FEED: 12,
    FEED_CHANGED: 13,
    JOIN: 14,
    SHOW_CHAIN: 15,
    FORWARD_JOIN: 16,
    WRITE_HINTED: 17,
    SPLIT_RANGES: 18,
    DIAL_BACK: 19,
    LIST_JOBS: 40,
    FORWARD_URLS: 41,
    GET_PROGRESS: 42,
    LEASE_PAGES: 43,
    EXPLAIN_URLS: 44,
    FETCH_ROBOTS: 45,
    WITHDRAW: 46,
    OFFER_HOSTS: 47,
    TAKE_HOST: 48,
    CHECK_REMOVED: 49,
    PREVIEW_WITHDRAWAL: 50,
    GET_SNIPPETS: 60,
    REQUEST_EPOCH: 62,
    FINISH_EPOCH: 67,
    GET_RANKS: 68,
    RUN_STEP: 69,
    DELIVER_LINKS: 70,
    DELIVER_SOURCES: 71,
    DELIVER_SHARES: 72,
    GET_LINK_INFO: 80,
    GET_KEYWORDS: 81,
    GET_IMAGES: 82,
    GET_RECORD: 83,
    GET_PROOF: 84,
    GET_SIGNERS: 85,
    COMPARE_VECTORS: 110,
    LIST_VECTORS: 111,
    GET_VECTORS: 112,
    PUSH_VECTORS: 113,
    EMBED_PAGE: 114,
    GET_MODEL_PIECE: 115,
  });
});

test('refusals keep their numbers', () => {
  expect(Object.fromEntries(protocol.REFUSALS.map((name, i) => [name, i + 1]))).toEqual({
    failed: 1,
    'unknown-method': 2,
    'not-ready': 3,
    'over-limit': 4,
    busy: 5,
    forbidden: 6,
    'other-swarm': 7,
    'slow-down': 8,
    'too-costly': 9,
  });
});
