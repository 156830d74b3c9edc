import { resolve } from 'node:path';
import { z } from 'zod';
import { checkCidr } from '../../crawl/mod.js';
import {
  checkAddress,
  DEFAULT_RELAY_BANDWIDTH,
  LAYOUTS,
  MAX_NAME_LENGTH,
  MAX_REPLICAS,
  safeName,
} from '../../protocol/mod.js';
import { oneOf, parseInput, wholeNumber } from '../api/values.js';
import { parseEndpoint } from '../http/endpoint.js';
import { parseSite } from '../http/site-access.js';
import { NodeError } from '../runtime/errors.js';
import { DEFAULT_SETTINGS, type NodeSettings } from '../runtime/settings.js';
import { accessOf } from './access.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
const LEVEL_SYNONYMS = { warning: 'warn', err: 'error', information: 'info' } as const;
const SIZE = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?))?b?$/i;
/** These settings are stored in the swarm's manifest, so the node does not remember them itself. */
const MANIFEST_SETTINGS = ['layout', 'replicas', 'routing'];

const flagHelp = z.registry<{ value?: string; help: string }>();

/** Attaches a flag's help to its schema. `value` names the flag's argument, and is undefined for a switch. */
function setting<T extends z.ZodType>(value: string | undefined, help: string, schema: T): T {
  flagHelp.add(schema, { value, help });
  return schema;
}

function checked(faultOf: (text: string) => string | undefined): z.ZodString {
  return z.string().superRefine((text, context) => {
    const message = faultOf(text);
    if (message !== undefined) context.addIssue({ code: 'custom', message, input: text });
  });
}

const onOrOff = z.boolean('it must be true or false');
const toggle = (help: string): z.ZodDefault<z.ZodBoolean> => setting(undefined, help, onOrOff.default(false));
const addresses = (use: 'dial' | 'listen'): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z.array(checked((text) => checkAddress(text, use))).default([]);
const size = checked((text) => (parseSize(text) >= 1 ? undefined : 'write a size like 500MB or 20GiB'));
const endpoint = checked((text) =>
  parseEndpoint(text) ? undefined : 'write an IP address and a port, like 127.0.0.1:8090',
);
/** A path is made absolute, since the node may next be started from another folder. */
const file = z
  .string()
  .min(1, 'name a file')
  .overwrite((path) => resolve(path));

const SETTINGS = z.strictObject({
  config: setting('FILE', 'a TOML file of settings (default: config.toml in the data folder)', file.optional()),
  http: setting(
    'HOST:PORT',
    'API and web page; port 0 picks one (default: 127.0.0.1:8090, or the next free port)',
    endpoint.optional(),
  ),
  publicHttp: toggle('serve on every address, or on that of --http, where anyone can search the shared pages'),
  siteSearch: setting(
    'URL',
    "a site whose pages may have a search box for that site's shared pages",
    z
      .array(checked((text) => (parseSite(text) ? undefined : "write a site's address, like https://docs.example.org")))
      .default([]),
  ),
  metricsToken: setting('FILE', 'a lasting token that opens /metrics and nothing else', file.optional()),
  listen: setting(
    'MULTIADDR',
    'where peers connect (default: loopback, on a port that stays the same)',
    addresses('listen'),
  ),
  announce: setting('MULTIADDR', 'the address to tell others', addresses('dial')),
  bootstrap: setting('MULTIADDR', 'any member of the swarm to join (default: make a new swarm)', addresses('dial')),
  relay: toggle('relay for members behind NAT, as a reachable member of an invite-only swarm does by itself'),
  relayBandwidth: setting(
    'SIZE',
    `the most relayed in a second; 0 relays nothing (default: ${DEFAULT_RELAY_BANDWIDTH / 1024 ** 2}MiB, or no limit with --relay)`,
    z
      .preprocess(
        (given: string | number) => (typeof given === 'number' ? String(given) : given),
        checked((text) => (parseSize(text) >= 0 ? undefined : 'write a size like 500kB or 4MiB, or 0')),
      )
      .optional(),
  ),
  portMapping: toggle('ask the router by UPnP to forward the port of --listen'),
  open: toggle('let anyone join with --bootstrap, without an invitation'),
  inviteOnly: toggle('ask for an invitation even on loopback, as a node beyond loopback does'),
  name: setting(
    'TEXT',
    'what other members see beside the peer id',
    checked((text) =>
      text !== '' && safeName(text) === text
        ? undefined
        : `use up to ${MAX_NAME_LENGTH} letters, digits, single spaces and . _ ' @ -`,
    ).optional(),
  ),
  lan: toggle('find members on the local network by mDNS'),
  swarmKey: setting('FILE', 'a pre-shared key, without which no peer can connect', file.optional()),
  layout: setting('ifl|ifg', "split a new swarm's index by page or by term (default: ifl)", oneOf(LAYOUTS).optional()),
  replicas: setting('N', 'copies of each page in a new swarm (default: 3)', wholeNumber(1, MAX_REPLICAS).optional()),
  routing: setting(undefined, 'let a new ifl swarm ask only the promising partitions', onOrOff.optional()),
  client: toggle('search the swarm, but hold and crawl nothing'),
  grace: setting(
    'S',
    'seconds that a member may be away before others take over its share',
    wholeNumber(1).default(DEFAULT_SETTINGS.graceMs / 1000),
  ),
  crawlFor: setting(
    'all|self',
    'whose jobs this node fetches for',
    oneOf(['all', 'self']).default(DEFAULT_SETTINGS.crawlFor),
  ),
  renderFor: setting(
    'all|self',
    "whose --render jobs may run pages' scripts in this machine's browser",
    oneOf(['all', 'self']).default(DEFAULT_SETTINGS.renderFor),
  ),
  browser: setting('FILE', 'the Chromium or Chrome for --render (default: the installed one)', file.optional()),
  crawlDelay: setting(
    'MS',
    'least time between two requests to a host; 0 also switches off the adaptive delay',
    wholeNumber(0).default(DEFAULT_SETTINGS.crawlDelayMs),
  ),
  allowNet: setting(
    'CIDR',
    'a non-public range that this node may fetch and publish from',
    z.array(checked(checkCidr)).default([]),
  ),
  allowNetForStrangers: toggle('keep --allow-net although strangers can join, and so read those ranges'),
  maxDisk: setting(
    'SIZE',
    'crawls pause and imports stop while the store is larger',
    size.default(`${DEFAULT_SETTINGS.maxDiskBytes / 1024 ** 3}GiB`),
  ),
  maxBandwidth: setting('SIZE', 'the most that the crawler fetches in a second (default: no limit)', size.optional()),
  peerQuota: setting(
    'N',
    "fetches a day for each other member's jobs",
    wholeNumber(0).default(DEFAULT_SETTINGS.peerPagesPerDay),
  ),
  refreshQuota: setting(
    'N',
    'fetches a day to keep pages fresh',
    wholeNumber(0).default(DEFAULT_SETTINGS.refreshPagesPerDay),
  ),
  spotChecks: setting(
    'N',
    "other members' pages to check a day, with two fetches each",
    wholeNumber(0).default(DEFAULT_SETTINGS.spotChecksPerDay),
  ),
  contact: setting(
    'TEXT',
    'a URL or mail address for webmasters, sent in the User-Agent',
    z.string().max(200, 'keep it to 200 characters').optional(),
  ),
  proxy: setting(
    'URL',
    'an HTTP proxy for the crawler',
    z.url({ protocol: /^https?$/, error: 'write it like http://HOST:PORT' }).optional(),
  ),
  caFile: setting('FILE', 'PEM certificates to trust beside the built-in ones', file.optional()),
  credentials: setting(
    'FILE',
    'a JSON object from origin to Authorization header; those pages stay private',
    file.optional(),
  ),
  logLevel: setting(
    LOG_LEVELS.join('|'),
    'the least that is logged',
    oneOf(LOG_LEVELS, LEVEL_SYNONYMS).default('info'),
  ),
});

export type Settings = z.output<typeof SETTINGS>;
export type GivenSettings = z.input<typeof SETTINGS>;

export interface SettingFlag {
  name: string;
  flag: string;
  value?: string;
  repeatable: boolean;
  help: string;
}

export function settingFlags(): SettingFlag[] {
  const defaults: Record<string, unknown> = SETTINGS.parse({});
  return Object.entries(SETTINGS.shape).map(([name, schema]) => {
    const { value, help } = flagHelp.get(schema)!;
    const fallback = defaults[name];
    const shown = typeof fallback === 'string' || typeof fallback === 'number' ? ` (default: ${fallback})` : '';
    const repeatable = Array.isArray(fallback);
    return { name, flag: flagOf(name), value, repeatable, help: `${repeatable ? 'repeatable; ' : ''}${help}${shown}` };
  });
}

/** `label` gives a setting's name as the user wrote it, for error messages. */
export function parseSettings(given: object, label: (name: string) => string = flagOf): Settings {
  return parseInput(SETTINGS, given, label);
}

/** Returns the settings that the arguments of `--forget` name. Each is a flag, with or without its dashes, or `all`. */
export function settingsNamed(names: string[]): string[] {
  const known = Object.keys(SETTINGS.shape).filter((name) => !MANIFEST_SETTINGS.includes(name));
  return names.flatMap((text) => {
    const found = text === 'all' ? known : known.filter((name) => [text, `--${text}`].includes(flagOf(name)));
    if (found.length > 0) return found;
    throw new NodeError(
      'bad-request',
      `--forget knows no remembered setting "${text}"; name a flag, like allow-net, or all`,
    );
  });
}

/** Flags override the config file, which overrides remembered settings. `kept` is what to remember for the next start. */
export function mergeSettings(
  remembered: Record<string, unknown>,
  given: object,
  forgotten: string[],
  configured: object = {},
): { settings: Settings; kept: Record<string, unknown> } {
  const flags = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) as object;
  const chosen = { ...without(remembered, forgotten), ...flags };
  const kept = Object.entries(parseSettings(chosen)).filter(
    ([name]) => name in chosen && !MANIFEST_SETTINGS.includes(name),
  );
  return { settings: parseSettings({ ...chosen, ...configured, ...flags }), kept: Object.fromEntries(kept) };
}

export function without(settings: object, names: string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(settings).filter(([name]) => !names.includes(name)));
}

export function nodeSettings(settings: Settings, visitor: boolean): NodeSettings {
  const { layout, replicas, routing, bootstrap, crawlFor } = settings;
  return {
    ...DEFAULT_SETTINGS,
    shape: { layout, replicas, routing },
    bootstrap,
    access: accessOf(settings),
    name: settings.name ?? '',
    role: settings.client ? 'client' : visitor ? 'visitor' : 'member',
    watchesFolders: !visitor,
    graceMs: settings.grace * 1000,
    crawlFor,
    renderFor: settings.renderFor,
    crawlDelayMs: settings.crawlDelay,
    maxDiskBytes: parseSize(settings.maxDisk),
    maxBandwidth: settings.maxBandwidth === undefined ? Infinity : parseSize(settings.maxBandwidth),
    peerPagesPerDay: settings.peerQuota,
    refreshPagesPerDay: settings.refreshQuota,
    spotChecksPerDay: settings.spotChecks,
  };
}

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Reads `kB` as 1000 bytes and `KiB` as 1024, with or without the `B`. Returns NaN if the text is not a size. */
export function parseSize(text: string): number {
  const [, amount, prefix, binary] = SIZE.exec(text) ?? [];
  const power = prefix === undefined ? 0 : 'kmgt'.indexOf(prefix.toLowerCase()) + 1;
  return Math.floor(Number(amount) * (binary ? 1024 : 1000) ** power);
}
