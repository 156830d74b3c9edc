// Every page works without this. It keeps the session's key out of URLs, and adds completion, live progress, copying,
// the results of slow sources, and "/" to reach the search box.

const COMPLETE_AFTER_MS = 80;
const SAVE_SCROLL_AFTER_MS = 100;

const { keyName } = document.body.dataset;
const keyInUrl = new URLSearchParams(location.search).get('session');
const key = keyInUrl ?? storedKey();
const headers = { 'rookery-session': key ?? 'none' };

/** Unlike a cookie, local storage belongs to one port. A browser may refuse access to it. */
function storedKey() {
  try {
    return keyName === undefined ? null : localStorage.getItem(keyName);
  } catch {
    return null;
  }
}

/** @param {HTMLAnchorElement} onward */
function finishSigningIn(onward) {
  try {
    localStorage.setItem(keyName, onward.dataset.key);
    location.replace(onward.pathname);
  } catch {
    location.replace(onward.href);
  }
}

/** Replaces the empty page that a navigation gets with the one that the key opens. */
async function loadPage() {
  const response = await fetch(location.href, { headers });
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
  if (response.redirected) history.replaceState(null, '', response.url);
  document.title = fresh.title;
  document.body.replaceWith(fresh.body);
  document.querySelector('[autofocus]')?.focus();
  // The browser cannot scroll to its place in a page that arrives this late.
  const saved = /** @type {{ scrollY: number } | null} */ (history.state);
  if (saved === null) document.getElementById(location.hash.slice(1))?.scrollIntoView();
  else scrollTo(0, saved.scrollY);
  const saveScroll = () => history.replaceState({ scrollY }, '');
  let timer = 0;
  addEventListener('click', saveScroll);
  addEventListener('scroll', () => {
    clearTimeout(timer);
    timer = setTimeout(saveScroll, SAVE_SCROLL_AFTER_MS);
  });
}

/** The page is emptied first, so that nothing private stays even if the node does not answer. */
function clearPage() {
  document.title = 'rookery';
  document.body.replaceChildren();
  location.replace(location.pathname + location.search);
}

/** Clears this page once any tab has signed out, also if Back brings it out of the browser's cache. */
function followSignOut() {
  const known = keyInUrl === null ? key : storedKey();
  const check = () => {
    if (storedKey() !== known) clearPage();
  };
  for (const type of ['storage', 'pageshow']) addEventListener(type, check);
  check();
  document.querySelector('[action^="/operator/sign-out"]')?.addEventListener('submit', () => {
    if (known !== null) localStorage.removeItem(keyName);
  });
}

/** @param {HTMLInputElement} input */
function addCompletion(input) {
  const list = Object.assign(document.createElement('ul'), { id: 'completions', role: 'listbox', hidden: true });
  list.ariaLabel = 'Completions';
  input.after(list);
  Object.assign(input, { role: 'combobox', ariaAutoComplete: 'list', ariaExpanded: 'false' });
  input.setAttribute('aria-controls', list.id);
  let typed = '';
  let chosen = -1;
  let timer = 0;
  let asking = new AbortController();

  /** @param {string[]} completions */
  function show(completions) {
    const options = completions.map((textContent, i) =>
      Object.assign(document.createElement('li'), { id: `completion-${i}`, role: 'option', dir: 'auto', textContent }),
    );
    list.replaceChildren(...options);
    list.hidden = options.length === 0;
    input.ariaExpanded = String(!list.hidden);
    input.removeAttribute('aria-activedescendant');
    chosen = -1;
  }

  function stopAsking() {
    clearTimeout(timer);
    asking.abort();
  }

  async function ask() {
    asking = new AbortController();
    try {
      const response = await fetch(`/complete?${new URLSearchParams({ q: typed })}`, {
        headers,
        signal: asking.signal,
      });
      const [, completions] = /** @type {[string, string[]]} */ (await response.json());
      show(completions.filter((completion) => completion !== typed));
    } catch (error) {
      if (error.name !== 'AbortError') show([]);
    }
  }

  /** Moves through the completions, and from either end back to what was typed. */
  function step(by) {
    stopAsking();
    const options = [...list.children];
    chosen = ((chosen + 1 + by + options.length + 1) % (options.length + 1)) - 1;
    options.forEach((option, i) => (option.ariaSelected = String(i === chosen)));
    input.value = options[chosen]?.textContent ?? typed;
    input.setAttribute('aria-activedescendant', options[chosen]?.id ?? '');
  }

  function close() {
    stopAsking();
    show([]);
  }

  input.addEventListener('input', () => {
    stopAsking();
    typed = input.value;
    if (typed.trim() === '') show([]);
    else timer = setTimeout(() => void ask(), COMPLETE_AFTER_MS);
  });
  input.addEventListener('keydown', (event) => {
    if (list.hidden || event.isComposing || !['ArrowDown', 'ArrowUp', 'Escape'].includes(event.key)) return;
    event.preventDefault();
    if (event.key !== 'Escape') return step(event.key === 'ArrowDown' ? 1 : -1);
    input.value = typed;
    close();
  });
  input.addEventListener('blur', close);
  // The box keeps the focus, or the list would close before the click.
  list.addEventListener('mousedown', (event) => event.preventDefault());
  list.addEventListener('click', ({ target }) => {
    if (!(target instanceof HTMLLIElement)) return;
    input.value = target.textContent;
    input.form.requestSubmit();
  });
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target.matches('input, select, textarea')) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}

/**
 * Keeps empty filters out of the address. Back may bring a page out of the browser's cache as it was left, with values
 * in the form that its results do not belong to, so the form is then reset.
 * @param {HTMLFormElement} form
 */
function keepInStep(form) {
  form.addEventListener('formdata', ({ formData }) => {
    for (const name of new Set(formData.keys())) if (formData.get(name) === '') formData.delete(name);
  });
  addEventListener('pageshow', ({ persisted }) => persisted && form.reset());
}

/**
 * Changes only what differs, so that focus and a click under way survive.
 * @param {Element} shown
 * @param {Element} fresh
 */
function renew(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const isSame = shown.nodeName === fresh.nodeName && shown.nodeType === Node.ELEMENT_NODE;
  if (!isSame || shown.getAttribute('id') !== fresh.getAttribute('id')) return shown.replaceWith(fresh);
  if (shown instanceof HTMLDetailsElement) fresh.open = shown.open;
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  const [before, after] = [[...shown.childNodes], [...fresh.childNodes]];
  after.forEach((child, i) => (i < before.length ? renew(before[i], child) : shown.append(child)));
  for (const child of before.slice(after.length)) child.remove();
}

async function keepLive() {
  const stale = document.getElementById('stale');
  let { source, after } = document.body.dataset;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, Number(after)));
    if (document.hidden) continue;
    const text = await fetch(source, { headers })
      .then((response) => (response.ok ? response.text() : undefined))
      .catch(() => undefined);
    stale.hidden = text !== undefined;
    if (text === undefined) {
      stale.textContent = 'The node does not answer, so this page is out of date.';
      continue;
    }
    const fresh = new DOMParser().parseFromString(text, 'text/html');
    if (fresh.body.dataset.source === undefined) return clearPage();
    ({ source, after } = fresh.body.dataset);
    for (const part of document.querySelectorAll('[data-live]')) renew(part, fresh.getElementById(part.id));
  }
}

/** Shows the sources' results as they come. The node gives up on a source by itself, which ends the loop. */
async function awaitSources() {
  /** @param {Document} page */
  const awaited = (page) => page.getElementById('awaited')?.parentElement.textContent;
  while (awaited(document) !== undefined) {
    const response = await fetch(`${document.getElementById('awaited').href}&live`, { headers });
    if (!response.ok) return;
    const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
    if (awaited(fresh) === awaited(document)) continue;
    const notice = document.querySelector('.notice');
    if (notice !== null) fresh.querySelector('.summary')?.before(notice.cloneNode(true));
    renew(document.getElementById('content'), fresh.getElementById('content'));
  }
}

/**
 * Only the signed-in operator's results have `data-click`, and only while the node learns from clicks.
 * @param {MouseEvent & { target: Element }} event
 */
function reportClick({ target, button }) {
  const fields = target.closest('a[data-click]')?.getAttribute('data-click');
  if (!fields || button > 1) return;
  navigator.sendBeacon('/operator/click', new URLSearchParams(`${fields}&token=${key}`));
}

/**
 * With no network, only a site on this machine can be opened, so the title of any other result leads to its stored copy.
 * @param {MouseEvent & { target: Element }} event
 */
function openCopyIfOffline(event) {
  const link = event.target.closest('h2 a, .section a');
  const copy = link?.closest('li')?.querySelector('[data-stored-copy]');
  if (navigator.onLine || !(link instanceof HTMLAnchorElement) || !(copy instanceof HTMLAnchorElement)) return;
  if (link.origin === location.origin || /^(?:(?:.+\.)?localhost|127[\d.]+|\[::1\])$/.test(link.hostname)) return;
  event.preventDefault();
  copy.click();
}

/** @param {HTMLButtonElement} button */
function addCopying(button) {
  // Browsers give the clipboard only to localhost and to https.
  button.hidden = navigator.clipboard === undefined;
  button.addEventListener('click', () => {
    navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent).then(
      () => (button.textContent = 'Copied'),
      () => (button.textContent = 'Copy it by hand'),
    );
  });
}

document.querySelectorAll('#signed-in').forEach(finishSigningIn);
const loading = document.getElementById('loading');
if (loading !== null) {
  await loadPage().catch(() => (loading.textContent = 'The node does not answer. Start it, and load this page again.'));
}
if (document.body.dataset.signedIn !== undefined) followSignOut();
document.querySelectorAll('.search [name=q]').forEach(addCompletion);
document.querySelectorAll('form.search').forEach(keepInStep);
document.querySelectorAll('[data-copy]').forEach(addCopying);
if (document.body.dataset.source !== undefined) void keepLive();
for (const type of ['click', 'auxclick']) addEventListener(type, reportClick);
addEventListener('click', openCopyIfOffline);
// If the node does not answer, the link that the script would have followed stays on the page.
awaitSources().catch(() => {});
