import type { Browser } from 'playwright-core';
import type { RenderLimits } from './renderer.js';

const LAUNCH_TIMEOUT_MS = 60_000;

/**
 * These take the network from the browser itself, so that whatever is not intercepted fails: WebSockets, WebRTC,
 * preconnects, DNS prefetches and its own background traffic.
 */
const NO_NETWORK = [
  // The rule covers IP literals too.
  '--host-resolver-rules=MAP * ~NOTFOUND',
  // Every connection must go through a proxy whose name cannot be resolved, even one to loopback.
  '--proxy-server=http://nowhere.invalid',
  '--proxy-bypass-list=<-loopback>',
  // UDP would pass a proxy by. Chrome reads the first spelling of the policy, and its headless shell the second.
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--disable-quic',
  '--no-pings',
];

/** Playwright passes these for the sake of tests. They switch off protections that pages of strangers call for. */
const UNSAFE_DEFAULTS = [
  '--disable-popup-blocking',
  '--disable-ipc-flooding-protection',
  '--enable-unsafe-swiftshader',
];

/** The browser inherits only these variables, so it sees none of the node's secrets and no desktop session. */
const INHERITED =
  /^(?:PATH|HOME|USER|LANG|TMPDIR|TE?MP|LD_LIBRARY_PATH|FONTCONFIG_\w+|CHROME_DEVEL_SANDBOX|SYSTEMROOT|USERPROFILE|(?:LOCAL)?APPDATA)$/i;

/** Starts a browser with an empty profile and no network. It ends by itself if this process does. */
export async function launchBrowser(executablePath: string, { memoryBytes }: RenderLimits): Promise<Browser> {
  const { chromium } = await import('playwright-core');
  // Near its heap limit V8 only collects garbage, so the limit lies above that on memory wherever memory is measured.
  const heapBytes = process.platform === 'win32' ? memoryBytes : 2 * memoryBytes;
  const heapLimit = `--js-flags=--max-old-space-size=${Math.ceil(heapBytes / 1024 ** 2)}`;
  return chromium.launch({
    executablePath,
    args: [...NO_NETWORK, heapLimit, '--disable-gpu', '--disable-3d-apis', '--deny-permission-prompts'],
    ignoreDefaultArgs: UNSAFE_DEFAULTS,
    // Chromium refuses to start as root with its sandbox on.
    chromiumSandbox: process.getuid?.() !== 0,
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    timeout: LAUNCH_TIMEOUT_MS,
    // The node handles signals, and closes the browser as it stops.
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
}

export function launchFailureReason({ message }: Error): string {
  if (/sandboxing failed|No usable sandbox|SUID sandbox|new namespace/i.test(message)) {
    return "the browser's sandbox cannot start, and no page is rendered without it; allow user namespaces, or install your system's chromium-sandbox package";
  }
  const cause = message.split('\n', 1)[0].replace(/^browserType\.launch: /, '');
  return `the browser did not start (${cause.slice(0, 200)}); name a working Chromium or Chrome with "rookery start --browser FILE"`;
}
