import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { type FetchedResource, readResource } from '../../../crawl/mod.js';

async function verdict(markup: string | Buffer, resource: Partial<FetchedResource> = {}) {
  const headers = { 'content-type': 'text/html' };
  const read = await readResource({ url: 'http://site.test/a', headers, body: Buffer.from(markup), ...resource });
  return read.kind === 'wall' ? read.wall : read.kind;
}

const page = (title: string, body: string) => `<!doctype html><title>${title}</title><body>${body}`;
const notice = (title: string, words: string) => page(title, `<h1>${title}</h1><p>${words}</p>`);
const LOGIN_BOX =
  '<form><label>Name <input name=u></label><label>Password <input type=password></label><button>Go</button></form>';
const CAPTCHA = '<div class="g-recaptcha" data-sitekey="k"></div>';
const MENU = `<nav>${'<a href="/m">Orchard news</a>'.repeat(40)}</nav>`;
const PROSE =
  'Quinces ripen late, and are picked before the first frost. They keep for weeks in a cool loft, ' +
  'where they scent everything near them. Most are cooked, since the raw fruit is hard and sour. ';

describe('a wall', () => {
  test.each([
    [
      'challenge',
      page('Orchard', '<meta name=robots content=noindex>Checking that you are not a bot<script>go()</script>'),
    ],
    ['challenge', page('Tunggu sebentar', '<script>window._cf_chl_opt={cType:"managed"}</script>')],
    ['challenge', page('', '<iframe src="/_Incapsula_Resource?CWUDNSAI=9&xinfo=1"></iframe>')],
    ['challenge', page('Just a moment...', '<p>orchard.test</p><script src=/c.js></script>')],
    ['challenge', page('Hetki', '<p>Odota hetki.</p><script>document.cookie="k=1";location.reload()</script>')],
    ['challenge', notice('Sicherheitsprüfung', 'Bitte bestätigen Sie, dass Sie kein Roboter sind.')],
    ['challenge', notice('確認', 'あなたがロボットではないことを確認しています。')],
    ['captcha', page('Tarkistus', `<p>Jatka ratkaisemalla tehtävä.</p><form>${CAPTCHA}<button>OK</button></form>`)],
    [
      'captcha',
      page('Shop', '<form action=/x><p>Type the letters.</p><img src=/captcha.png><input name=captcha></form>'),
    ],
    ['login', page('Sign in · Orchard', `${MENU}<h1>Sign in</h1><p>${PROSE}</p>${LOGIN_BOX}<footer>${PROSE}</footer>`)],
    ['login', page('Aðgangur', `<h1>Aðgangur</h1><p>Þessi síða er lokuð.</p>${LOGIN_BOX}`)],
    ['login', page('Log in', '<form><input type=email><button>Next</button></form>')],
    ['login', notice('Members', 'You must be logged in to read this.')],
    ['consent', page('Before you continue', `<p>We use cookies. ${PROSE.repeat(4)}</p><button>Accept all</button>`)],
    ['denial', notice('Access Denied', `${PROSE} Reference #18.4f2`)],
    ['denial', notice('Ошибка', 'Доступ запрещён.')],
    ['maintenance', notice('Технические работы', 'Приносим извинения за неудобства.')],
    ['maintenance', 'Down for maintenance'],
    ['maintenance', notice('Database Error', 'Could not connect: too many connections.')],
    ['challenge', page('Hold on', '<p>We are making sure this is a real browser.</p><script src=/c.js></script>')],
    ['challenge', page('Orchard', `${MENU}<p>Checking that you are not a bot</p><script src=/c.js></script>`)],
    [
      'login',
      page('Orchard', `<main><h1>Welcome back</h1><p>It is good to see you here again today.</p>${LOGIN_BOX}</main>`),
    ],
    ['maintenance', notice('Temporarily offline', 'Please come back in an hour.')],
    ['challenge', page('DDoS protection', '<p>This takes five seconds.</p><script src=/c.js></script>')],
    ['denial', notice('Slow down', 'You are sending requests too quickly.')],
    ['login', notice('Sign in required', 'Use your company account.')],
    ['maintenance', notice('Scheduled maintenance', 'We are upgrading our systems and expect to return at 14:00.')],
    ['maintenance', notice('Wartungsarbeiten', 'Unsere Seite wird im Moment überarbeitet.')],
    ['challenge', page('Orchard', '<p>Please wait while we verify your browser…</p><script>solve()</script>')],
    ['maintenance', page('Orchard', `${MENU}<p>We’re currently performing scheduled maintenance.</p>`)],
    ['maintenance', notice('Wartungsarbeiten', 'Wir sind in Kürze wieder für Sie da.')],
    ['maintenance', notice('Site en maintenance', 'Merci de votre patience.')],
    ['maintenance', notice('通知', '网站正在维护，请稍后再试。')],
    [
      'maintenance',
      `<meta http-equiv=refresh content="0;url=http://status.test/">${notice('Down for maintenance', '')}`,
    ],
  ])('is known as %s: %s', async (kind, markup) => expect(await verdict(markup)).toBe(kind));

  test('is known in plain text, and whatever the selectors keep', async () => {
    const text = 'The site is down for maintenance.';
    expect(await verdict(text, { headers: { 'content-type': 'text/plain' } })).toBe('maintenance');
    expect(await verdict(notice('Sorry', text), { selectors: { keep: ['article'], drop: [] } })).toBe('maintenance');
  });
});

describe('a page', () => {
  test.each([
    notice('How captchas work', 'A site shows "Checking that you are not a bot", and then sets a cookie.'),
    notice('Are you a robot? A short history of the captcha', PROSE.repeat(2)),
    notice('Captcha', PROSE),
    notice('Down for maintenance', PROSE.repeat(5)),
    notice('Maintenance', 'Oil the chain every month.'),
    notice('Upgrade', 'Stop the server, and copy the new files over the old.'),
    notice('News', 'We are working on a new cider press.'),
    notice('Planned work', 'The site will be down for maintenance on Saturday.'),
    notice('Bridge closed', 'The old bridge is closed for maintenance until March.'),
    notice('Windows', 'Our servers go down for maintenance every first Sunday.'),
    page('Sign in with keys', '<p>Use a passkey.</p><form><input name=q></form>'),
    notice('Status codes', 'When a server is down for maintenance, it should answer 503.'),
    notice('Access denied', `This error means that the key is wrong. ${PROSE}`),
    notice('How to log in', 'Open the menu and choose your name.'),
    page('Markers', '<p>Look for <code>_cf_chl_opt</code> in the source.'),
    page('Quince', '<p>Quince.</p><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'),
    page('Quince', `<main><p>Quinces ripen late.</p></main><aside><h2>Log in</h2>${LOGIN_BOX}</aside>`),
    page('Quince', `<p>Quinces ripen late.</p><div id=sidebar>${LOGIN_BOX}</div>`),
    page('Quince', `<header>${LOGIN_BOX}</header><main><p>Quinces ripen late.</p></main>`),
    page('Quince', `<div><h2>Log in</h2>${LOGIN_BOX}</div><p>${PROSE}</p>`),
    page('Mug', `<div>${LOGIN_BOX}</div><div><h1>Blue mug</h1><p>Stoneware, holds 300 ml, and costs £12.</p></div>`),
    page('Mug', `<main><p>Blue stoneware, holds 300 ml, and costs £12.</p></main><div class=modal>${LOGIN_BOX}</div>`),
    page(
      'Kontakt',
      `${MENU}<p>Ring oss.</p><script>function pick(l){document.cookie="l="+l;location.reload()}</script>`,
    ),
    page("I'm Not a Robot", `${MENU}<h1>I'm Not a Robot</h1><p>${PROSE}</p><script src=/a.js></script>`),
    notice('Members only evening', 'Join us on Thursday for chess and pizza.'),
    page('Boards', `${LOGIN_BOX}${'<a href="/b">A board</a>'.repeat(20)}`),
    page(
      'Contact',
      `<form><input name=mail><textarea></textarea>${CAPTCHA}<p>Confirm that you are not a robot.</form>`,
    ),
    page('Newsletter', `<form><input type=email>${CAPTCHA}<p>Please confirm you are not a robot.</form>`),
    page(
      'Quince',
      `<div><h2>We value your privacy</h2>We use cookies.<button>Accept</button></div><h1>Quince</h1>${PROSE}`,
    ),
    page('Quince', `<div><h2>We value your privacy</h2>We use cookies.<button>Accept</button></div><p>${PROSE}`),
  ])('stays one: %s', async (markup) => expect(await verdict(markup)).toBe('page'));

  test('for a wrong address is no wall, though it has a login box', async () => {
    const missing = notice('Not found', 'The page was removed, or the service is temporarily unavailable.');
    expect(await verdict(missing, { status: 404 })).toBe('page');
    expect(await verdict(page('Oops', LOGIN_BOX), { status: 404 })).toBe('page');
  });

  const folder = `${process.env.ROOKERY_TEST_DATA}/data/articles`;
  test.skipIf(!process.env.ROOKERY_TEST_DATA)(
    'of the real articles is never a wall',
    { timeout: 120_000 },
    async () => {
      const lines = readFileSync(`${folder}/expected.jsonl`, 'utf8').trim().split('\n');
      const walls: string[] = [];
      for (const { file } of lines.map((line) => JSON.parse(line) as { file: string })) {
        const body = gunzipSync(readFileSync(`${folder}/${file}`));
        const read = await readResource({ url: 'http://site.test/a', headers: { 'content-type': 'text/html' }, body });
        if (read.kind === 'wall') walls.push(`${file} ${read.wall}`);
      }
      expect([lines.length > 0, walls]).toEqual([true, []]);
    },
  );
});
