import { isLoopbackAddress } from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import type { NodeSettings } from '../runtime/settings.js';

interface AccessSettings
  extends Record<'open' | 'inviteOnly' | 'lan', boolean>, Record<'listen' | 'announce' | 'bootstrap', string[]> {}

/** Says who may join through a node. One that dials beyond loopback counts as exposed, since connections go both ways. */
export function accessOf({
  open,
  inviteOnly,
  lan,
  listen,
  announce,
  bootstrap,
}: AccessSettings): NodeSettings['access'] {
  if (open && inviteOnly) {
    throw new NodeError('bad-request', '--open and --invite-only contradict each other; drop one, or --forget it');
  }
  if (open) return 'open';
  return !inviteOnly && !lan && [...listen, ...announce, ...bootstrap].every(isLoopbackAddress)
    ? 'loopback'
    : 'invited';
}
