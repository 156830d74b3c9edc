import { randomBytes } from 'node:crypto';

const HEADER = '/key/swarm/psk/1.0.0/\n/base16/\n';

/** Generates the text of a libp2p `swarm.key` file. */
export function generateSwarmKey(): string {
  return swarmKeyOf(randomBytes(32).toString('hex'));
}

export function swarmKeyOf(secret: string): string {
  return `${HEADER}${secret}\n`;
}

/** Returns the 64 hex digits of a valid key. */
export function swarmKeySecret(key: string): string {
  return key.trim().slice(-64).toLowerCase();
}

/** Returns the key as libp2p reads it, without any BOM, CRs or blank lines. Returns undefined if the text is no key. */
export function parseSwarmKey(text: string): Uint8Array | undefined {
  const lines = text.trim().toLowerCase().split(/\s+/).join('\n');
  const valid = lines.startsWith(HEADER) && /^[0-9a-f]{64}$/.test(lines.slice(HEADER.length));
  return valid ? Buffer.from(lines) : undefined;
}

/** Says why the text is not a swarm key, or returns undefined if it is one. */
export function checkSwarmKey(text: string): string | undefined {
  if (parseSwarmKey(text)) return undefined;
  return 'a swarm key has three lines: /key/swarm/psk/1.0.0/, /base16/ and 64 hex digits';
}
