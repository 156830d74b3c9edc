import type { Engine, EngineKind } from './engine.js';
import { mediawiki } from './mediawiki.js';
import { opensearch } from './opensearch.js';
import { rookery } from './rookery.js';
import { searxng } from './searxng.js';
import { yacy } from './yacy.js';

/** An address is tried as each engine in the order of `ENGINE_KINDS`. rookery precedes YaCy, whose API it also serves. */
export const ENGINES: Record<EngineKind, Engine> = { rookery, searxng, mediawiki, yacy, opensearch };
