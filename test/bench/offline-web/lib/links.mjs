// Link rewriting. Text is handled as Latin-1, one character per byte, so every other byte of a page survives.
//
// A prepared file holds no fetchable absolute link. A link to a mirrored site becomes MIRROR + name + path,
// which the server turns into that site's origin if it is serving the site.
const OFFLINE = 'x-offline://';
const MIRROR = `${OFFLINE}mirror@`;

const TAG = /<[a-z][^>=]*(?:=\s*(?:"[^"]*"|'[^']*')?[^>=]*)*/gi;
const ATTRIBUTE = /([^\s"'=<>/]+)(\s*=\s*)(?:"([^"]*)"|'([^']*)'|([^\s>]+))/g;
const NOT_A_LINK = /^(xmlns|title$|alt$|value$|placeholder$)/i;
const ABSOLUTE = /^(?:(?:https?|ftp|file):[\\/]*|[a-z][a-z\d+.-]*:\/\/|[\\/]{2,})/i;

/** Returns { markup, css }: functions from a file's text to its prepared text. */
export function linkRewriter(sites) {
  const mirrors = sites.map((site) => ({
    site,
    prefix: new RegExp(`^(?:www\\.)?(?:${site.mirrors.join('|')})(?=[/?#]|$)/?`, 'i'),
  }));

  function link(value) {
    const url = value
      .replace(/&#(x[\da-f]+|\d+);?/gi, (entity, code) =>
        /[\w:/.\s]/.test(String.fromCharCode(`0${code}`)) ? String.fromCharCode(`0${code}`) : entity,
      )
      .replace(/^[\0- ]+|[\t\n\r]/g, '');
    const local = url.replace(/^file:\/\//, '').startsWith('/usr/share/');
    if (!local && !ABSOLUTE.test(url)) return value;
    const rest = local ? url.replace(/^file:\/\//, '') : url.replace(ABSOLUTE, '');
    const mirror = mirrors.find(({ prefix }) => prefix.test(rest));
    if (!mirror) return OFFLINE + rest;
    const { name, translations } = mirror.site;
    const path = rest.replace(mirror.prefix, '/');
    // The real site picks a language by negotiation; the mirror has a folder for each.
    const negotiated =
      translations && !path.startsWith(translations.of) && !new RegExp(translations.folders).test(path);
    return MIRROR + name + (negotiated ? translations.of + path.slice(1) : path);
  }

  const css = (text) => text.replace(/(url\(\s*["']?|@import\s*["'])([^"')\s]+)/gi, (_, lead, url) => lead + link(url));

  function attribute(name, value) {
    if (NOT_A_LINK.test(name)) return value;
    if (/^style$/i.test(name)) return css(value);
    if (/srcset$/i.test(name)) return value.replace(/[^\s,]+/g, link);
    const refresh = /^content$/i.test(name) && /^(\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?)(.*)$/is.exec(value);
    return refresh ? refresh[1] + link(refresh[2]) : link(value);
  }

  const tag = (text) =>
    !/[:\\]|\/\/|&#|\/usr\//.test(text)
      ? text
      : text.replace(ATTRIBUTE, (_, name, equals, double, single, bare) => {
          const quote = double !== undefined ? '"' : single !== undefined ? "'" : '';
          return name + equals + quote + attribute(name, double ?? single ?? bare) + quote;
        });

  return { css, markup: (text) => text.replace(TAG, tag).replace(/<style\b.*?<\/style/gis, css) };
}

/** Which of a rewriter's functions applies to a file, if any. */
export const linkSyntax = (file) =>
  /\.(x?html?|svg|xml)$/i.test(file) ? 'markup' : /\.css$/i.test(file) ? 'css' : undefined;

/** Points a prepared file's mirror links at `origins`, a Map from site name to origin. Others stay unfetchable. */
export function bindOrigins(bytes, origins) {
  const parts = [];
  let copied = 0;
  for (let at = bytes.indexOf(MIRROR); at >= 0; at = bytes.indexOf(MIRROR, at + 1)) {
    const end = bytes.indexOf('/', at + MIRROR.length);
    const origin = origins.get(bytes.toString('latin1', at + MIRROR.length, end));
    if (!origin) continue;
    parts.push(bytes.subarray(copied, at), Buffer.from(origin));
    copied = end;
  }
  return copied ? Buffer.concat([...parts, bytes.subarray(copied)]) : bytes;
}
