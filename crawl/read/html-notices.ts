import { type Box, summed } from './html-outline.js';
import type { PlacedBlock } from './html-region.js';
import { ACCEPT, CONSENT_TOPIC } from './wall-phrases.js';

/** A notice has no more characters than this, and its button no more than the second figure. */
const MAX_NOTICE = 1200;
const MAX_BUTTON = 40;
const DISMISS = /^\W*(?:ok(?:ay)?|got it|close|dismiss|verstanden|compris|entendido)\W*$/u;

/** Finds the requests for consent that no name gives away: short boxes that speak of cookies and have a button to accept. */
export function consentNotices(blocks: PlacedBlock[], outline: Box[]): Box[] {
  const accepts = blocks.map(({ control = '' }) => {
    const label = control.length > MAX_BUTTON ? '' : control.trim().toLowerCase();
    return Number(label !== '' && (ACCEPT.test(label) || DISMISS.test(label)));
  });
  if (!accepts.includes(1)) return [];
  const buttonsIn = summed(accepts);
  const lengthIn = summed(blocks.map(({ block }) => block.text.length));
  const topicsIn = summed(
    blocks.map(({ block: { text }, control }) =>
      Number(
        text.length > (control?.length ?? 0) && text.length <= MAX_NOTICE && CONSENT_TOPIC.test(text.toLowerCase()),
      ),
    ),
  );
  const isNotice = (box: Box): boolean => buttonsIn(box) > 0 && topicsIn(box) > 0;
  const isSmall = (box: Box): boolean =>
    lengthIn(box) <= MAX_NOTICE && lengthIn(box) < lengthIn(outline[0]) && !box.holdsMain && !box.holdsArticle;
  return outline
    .filter((box) => isNotice(box) && !box.children.some(isNotice) && isSmall(box))
    .map((box) => {
      const { parent, first, end } = box;
      const isTitled = parent?.first === first - 1 && parent.end === end && blocks[first - 1].block.kind === 'heading';
      return isTitled && isSmall(parent) ? parent : box;
    });
}
