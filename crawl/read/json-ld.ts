/** This is what a page's JSON-LD says of one thing that may be the page itself. */
export interface LinkedEntity {
  isArticle: boolean;
  headline?: string;
  published?: string;
  modified?: string;
}

/** More than this is a catalogue, and is not parsed. */
const MAX_JSON_LENGTH = 1_000_000;
const MAX_DEPTH = 4;
const ARTICLE = /Article|Posting|Report|Recipe|Question|HowTo/;
/** These things have dates of their own, which are not the page's. */
const OTHER_THING = /Comment|Answer|Image|Person|Organization|WebSite|List|Event|Product|Book|Movie|Music|Collection/;

function textOf(value: unknown): string | undefined {
  const first: unknown = Array.isArray(value) ? value[0] : value;
  return typeof first === 'string' && first.trim() !== '' ? first : undefined;
}

/** Follows only the keys that lead to the page's own subject, so comments and related articles are never reached. */
function entitiesIn(value: unknown, depth: number): LinkedEntity[] {
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return [];
  if (Array.isArray(value)) return value.flatMap((member) => entitiesIn(member, depth + 1));
  const node = value as Record<string, unknown>;
  const type = [node['@type']]
    .flat()
    .filter((name) => typeof name === 'string')
    .join(' ');
  const entity: LinkedEntity = {
    isArticle: ARTICLE.test(type),
    headline: textOf(node.headline),
    published: textOf(node.datePublished) ?? textOf(node.dateCreated) ?? textOf(node.datePosted),
    modified: textOf(node.dateModified),
  };
  const isOwn = entity.isArticle || (!OTHER_THING.test(type) && (entity.published ?? entity.modified) !== undefined);
  return [...(isOwn ? [entity] : []), ...entitiesIn([node['@graph'], node.mainEntity], depth)];
}

/** Lists the articles and pages that a JSON-LD script describes. A script that is not JSON describes none. */
export function linkedEntities(script: string): LinkedEntity[] {
  if (script.length > MAX_JSON_LENGTH || !/"(?:date[A-Z]|headline)/.test(script)) return [];
  // Templates wrap the data in comments, and put line ends into its strings.
  const json = script.replace(/\/[/*]\s*<!\[CDATA\[/, '');
  const start = json.search(/[[{]/);
  const end = json.replace(/\]\]>/g, '   ').lastIndexOf(json[start] === '[' ? ']' : '}');
  try {
    return entitiesIn(JSON.parse(json.slice(start, end + 1).replace(/[\n\r\t]/g, ' ')), 0);
  } catch {
    return [];
  }
}
