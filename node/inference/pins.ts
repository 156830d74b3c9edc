import { hash } from 'node:crypto';

/** The embedder turns passages and queries into vectors. The cross-encoder is an optional last step of a search. */
export const MODEL_ROLES = ['embedder', 'cross-encoder'] as const;
export type ModelRole = (typeof MODEL_ROLES)[number];

export const MODEL_FILES = ['config.json', 'tokenizer.json', 'model.safetensors'] as const;
export type ModelFile = (typeof MODEL_FILES)[number];

/** A pin names one model exactly. Files with any other contents are never run. */
export interface ModelPin {
  /** This is the model's repository on Hugging Face, and `revision` a commit of it. */
  name: string;
  revision: string;
  files: Record<ModelFile, { bytes: number; sha256: string }>;
}

export interface EmbedderPin extends ModelPin {
  dimensions: number;
  /** Pages that are known to be in another language get no vectors. An empty list stands for all languages. */
  languages: string[];
}

export interface ModelPins {
  embedder: EmbedderPin;
  'cross-encoder': ModelPin;
}

export const DEFAULT_PINS: ModelPins = {
  embedder: {
    name: 'sentence-transformers/all-MiniLM-L6-v2',
    revision: '1110a243fdf4706b3f48f1d95db1a4f5529b4d41',
    dimensions: 384,
    languages: ['en'],
    files: {
      'config.json': { bytes: 612, sha256: '953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41' },
      'tokenizer.json': { bytes: 466_247, sha256: 'be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037' },
      'model.safetensors': {
        bytes: 90_868_376,
        sha256: '53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db',
      },
    },
  },
  'cross-encoder': {
    name: 'cross-encoder/ms-marco-MiniLM-L6-v2',
    revision: '233902d25c440f23af6f7d6e94d2946bac0bee0a',
    files: {
      'config.json': { bytes: 794, sha256: '380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc' },
      'tokenizer.json': { bytes: 711_396, sha256: 'd241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66' },
      'model.safetensors': {
        bytes: 90_870_598,
        sha256: '821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae',
      },
    },
  },
};

/** Raise this when a page's vectors would change for another reason than the model, such as the choice of passages. */
const VECTORS_VERSION = 1;

/** Vectors can be compared only if this number is the same. It has 48 bits, and is never 0. */
export function modelId({ files, dimensions, languages }: EmbedderPin): number {
  const facts = [VECTORS_VERSION, dimensions, ...languages, ...MODEL_FILES.map((name) => files[name].sha256)];
  return parseInt(hash('sha256', facts.join(' '), 'hex').slice(0, 12), 16) || 1;
}

export function modelBytes({ files }: ModelPin): number {
  return MODEL_FILES.reduce((sum, name) => sum + files[name].bytes, 0);
}
