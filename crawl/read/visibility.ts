export type Attributes = Record<string, string | undefined>;

/**
 * - `hidden`: nothing inside the element shows.
 * - `closed`: nothing inside it shows, unless a script reveals it.
 * - `illegible`: text is unreadable through an inherited property, which a descendant may set again.
 */
export type ElementVisibility = 'shown' | 'illegible' | 'closed' | 'hidden';

/** Matches the names that widget libraries give to parts that open on a click. */
const OPENS = /collaps|accordion|tab-?(?:pane|content)|spoiler|toggle|expand|dropdown|read-?more|answer|slide/i;
/** React streams finished parts of a page in hidden elements with such ids, and moves them into place. */
export const STREAMED = /^S:[\da-f]+$/;
const FAR_PIXELS = 999;

/**
 * Judges an element by its own attributes, since style sheets are not fetched. `controlled` holds the ids that the
 * buttons and links seen so far point at.
 */
export function visibilityOf(attributes: Attributes, controlled: ReadonlySet<string>): ElementVisibility {
  const { hidden, style } = attributes;
  let closed = (hidden !== undefined && hidden.toLowerCase() !== 'until-found') || attributes['aria-hidden'] === 'true';
  let illegible = false;
  if (style !== undefined) {
    const css = declarations(style);
    if (isOutOfSight(css)) return 'hidden';
    closed ||= isClosed(css);
    illegible = isUnreadable(css);
  }
  if (closed && !canOpen(attributes, controlled)) return 'closed';
  return illegible ? 'illegible' : 'shown';
}

/** Tells whether an element inside an illegible one may have been made readable again. */
export function mayRestore({ class: names, style }: Attributes): boolean {
  return names !== undefined || (style !== undefined && /font|color/i.test(style));
}

function canOpen({ id = '', role, class: names = '' }: Attributes, controlled: ReadonlySet<string>): boolean {
  return role === 'tabpanel' || controlled.has(id) || STREAMED.test(id) || OPENS.test(`${names} ${id}`);
}

function declarations(style: string): Map<string, string> {
  const css = new Map<string, string>();
  const plain = style.toLowerCase().replace(/\/\*.*?(?:\*\/|$)|!\s*important/gs, '');
  for (const declaration of plain.split(';')) {
    const colon = declaration.indexOf(':');
    if (colon > 0) css.set(declaration.slice(0, colon).trim(), declaration.slice(colon + 1).trim());
  }
  return css;
}

/** Converts a CSS length roughly to pixels, and gives NaN if it is none. */
function pixels(value: string | undefined): number {
  if (value === undefined) return NaN;
  return parseFloat(value) * (value.endsWith('em') ? 16 : value.endsWith('%') ? 0.16 : 1);
}

/** Tells whether the style hides the element in one of the ways that collapsed panels use. */
function isClosed(css: Map<string, string>): boolean {
  const flat = ['height', 'max-height', 'width', 'max-width'].some(
    (name) => pixels(css.get(name)) <= 1 && !(css.get(name)?.endsWith('%') && pixels(css.get(name)) > 0),
  );
  // An element that fades in starts transparent. One with no height but padding is a box of fixed proportions.
  const animated = ['transform', 'transition', 'animation', 'will-change'].some((name) => css.has(name));
  return (
    css.get('display') === 'none' ||
    css.get('visibility') === 'hidden' ||
    css.get('visibility') === 'collapse' ||
    (parseFloat(css.get('opacity') ?? '1') < 0.05 && !animated) ||
    (flat && css.get('overflow') === 'hidden' && !css.has('padding-bottom') && !css.has('padding-top'))
  );
}

function isOutOfSight(css: Map<string, string>): boolean {
  const far = (name: string): boolean => pixels(css.get(name)) <= -FAR_PIXELS;
  const positioned = (css.get('position') ?? 'static') !== 'static';
  return (
    ['text-indent', 'margin-left', 'margin-top'].some(far) ||
    (positioned && ['left', 'top', 'right'].some(far)) ||
    /^rect\((?:[01](?:px)?[\s,]*){4}\)$/.test(css.get('clip') ?? '') ||
    /^inset\((?:50|100)%\)$/.test(css.get('clip-path') ?? '') ||
    /\bscale\(0\)/.test(css.get('transform') ?? '')
  );
}

function isUnreadable(css: Map<string, string>): boolean {
  if (pixels(css.get('font-size')) <= 2) return true;
  const colour = colourOf(css.get('color'));
  if (colour === undefined) return false;
  // Transparent letters may be filled with their background.
  if (colour === 'transparent') return !css.has('background-clip') && !css.has('-webkit-background-clip');
  return colour === colourOf(css.get('background-color') ?? css.get('background'));
}

function colourOf(value: string | undefined): string | undefined {
  const colour = value?.replace(/\s/g, '').replace(/^#(.)\1(.)\2(.)\3$/, '#$1$2$3');
  if (colour === undefined || /^(?:inherit|initial|unset|revert)$/.test(colour)) return undefined;
  if (colour === 'white' || colour === 'rgb(255,255,255)') return '#fff';
  if (colour === 'black' || colour === 'rgb(0,0,0)') return '#000';
  return /^rgba\(.*,0\)$/.test(colour) ? 'transparent' : colour;
}
