import type { PeerId } from '../model/transport.js';

export const MAX_NAME_LENGTH = 32;
/** Twelve characters of a peer id are 70 bits, which nobody can match by trying keys. */
const SHOWN_ID_LENGTH = 12;
/** A name has no brackets, so it cannot imitate the peer id that is shown after it. */
const NOT_IN_NAMES = /[^\p{L}\p{M}\p{N} ._'@-]|\p{Default_Ignorable_Code_Point}/gu;

/** Returns what may be shown of a name that a peer chose. */
export function safeName(name: string): string {
  return Array.from(name.replace(NOT_IN_NAMES, '').replace(/ +/g, ' ')).slice(0, MAX_NAME_LENGTH).join('').trim();
}

/** Names a member for people. Anyone can choose any name, so the end of the peer id is always there. */
export function memberLabel(peer: PeerId, name = ''): string {
  const id = `…${peer.slice(-SHOWN_ID_LENGTH)}`;
  return name === '' ? id : `${name} (${id})`;
}
