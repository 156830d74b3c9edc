import { type Daemon, keepHeapSmall, settingFlags, startDaemon } from '../../node/mod.js';
import type { Invocation } from '../client/connect.js';
import { interruptSignal, whenInterrupted } from '../terminal/interruption.js';
import { createLog } from '../terminal/log.js';
import { bold, clean, print, printJson, table } from '../terminal/output.js';
import { describeQuotas } from '../terminal/quotas.js';
import { describeSiteSearch } from '../terminal/site-search.js';

export async function start({ folder, settings, forget, json }: Invocation): Promise<void> {
  const signal = interruptSignal();
  const log = await createLog(json);
  const daemon = await startDaemon({ folder, settings, forget, log, signal }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (daemon === undefined) return;
  await keepHeapSmall();
  if (!signal.aborted) {
    const { peerId, addresses, http } = daemon;
    const remarks = await startupNotes(daemon);
    if (json) {
      if (['debug', 'info'].includes(daemon.settings.logLevel)) for (const remark of remarks) log.info({}, remark);
      printJson({ event: 'ready', peerId, addresses, http });
    } else {
      const rows = [
        ['Search', http],
        ['Sign in', daemon.client.signInLink()],
        ...addresses.map((address) => ['Address', address]),
        ['Data', folder],
      ];
      print(bold('rookery is running. Ctrl-C stops it.'), ...table(rows), '', ...remarks.map(clean));
    }
  }
  await Promise.race([whenInterrupted(), daemon.stopped]);
  await daemon.stop();
}

async function startupNotes({
  settings,
  reachability,
  loopbackOnly,
  remembered,
  config,
  quotas,
  client,
  http,
}: Daemon): Promise<string[]> {
  const flags = (await settingFlags()).filter(({ name }) => remembered.includes(name)).map(({ flag }) => flag);
  const remarks: string[] = [];
  if (config !== undefined) remarks.push(`Settings are read from ${config}.`);
  if (flags.length > 0) remarks.push(`Remembered from before: ${flags.join(', ')}. --forget NAME drops one.`);
  if (!settings.client) {
    remarks.push(reachability);
    if (!loopbackOnly) {
      remarks.push(
        settings.open
          ? 'Anyone who can connect may join, read and write. --forget open makes the node invite-only.'
          : 'Only invited nodes can join. "rookery invite" prints the line with which others join.',
      );
    }
  }
  if (settings.publicHttp && settings.http === undefined) {
    remarks.push('--public-http serves the web page and the API on every address. --http chooses one.');
  }
  const sites = settings.siteSearch.length > 0 ? await describeSiteSearch(client, http) : [];
  return [...remarks, ...describeQuotas(quotas), ...sites];
}
