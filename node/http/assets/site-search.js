// Adds a search dialog to a site's pages. All of it lies in a shadow tree and is built without markup, so the page's
// styles do not reach it, a strict Content-Security-Policy allows it, and text from pages stays text.

/**
 * @typedef {{ snippet: string, highlights: [number, number][], section?: { title: string, url: string } }} Passage
 * @typedef {Passage & { url: string, title: string, further?: Passage[] }} Result
 * @typedef {{ results: Result[], total: number, totalIsExact: boolean, suggestion?: string, notice?: string,
 *   coverage: { answered: number, of: number }, error?: { message: string } }} Answer
 */
(() => {
  // The node puts the text of this file in place of its name.
  const STYLE = 'site-search.css';
  const TAG = 'rookery-search';
  const OPENER = '[data-rookery-search]';
  const SEARCH_AFTER_MS = 80;
  const GIVE_UP_AFTER_MS = 20_000;
  /** A snippet is cut so that at most this many characters stand before its first marked word. */
  const LEAD_CHARACTERS = 50;
  const LAST_OFFSET = 1000;

  const script = document.currentScript;
  if (!(script instanceof HTMLScriptElement) || customElements.get(TAG)) return;
  const endpoint = new URL('results', script.src);
  customElements.define(TAG, class extends HTMLElement {});

  /**
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {Record<string, string>} attributes
   * @param {(Node | string)[]} children
   */
  function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  const icon = () => element('span', { class: 'icon', 'aria-hidden': 'true' });
  /** @param {string} text */
  const key = (text) => element('kbd', {}, text);
  const isApple = /Mac|iPhone|iPad/.test(navigator.userAgent);
  const button = element(
    'button',
    { class: 'opener', 'aria-haspopup': 'dialog', 'aria-keyshortcuts': isApple ? 'Meta+K' : 'Control+K', lang: 'en' },
    icon(),
    'Search',
    element('kbd', { 'aria-hidden': 'true' }, isApple ? '⌘ K' : 'Ctrl K'),
  );
  const input = element('input', {
    role: 'combobox',
    'aria-label': 'Search this site',
    'aria-autocomplete': 'list',
    'aria-controls': 'results',
    'aria-expanded': 'false',
    placeholder: 'Search this site',
    autocomplete: 'off',
    autocapitalize: 'off',
    spellcheck: 'false',
    enterkeyhint: 'go',
    maxlength: '1000',
    dir: 'auto',
  });
  const closer = element('button', { class: 'closer', lang: 'en' }, 'Close');
  const status = element('p', { role: 'status', lang: 'en' });
  const list = element('div', { role: 'listbox', id: 'results', 'aria-label': 'Results', tabindex: '-1', hidden: '' });
  const dialog = element(
    'dialog',
    { 'aria-label': 'Search this site' },
    element('div', { class: 'bar' }, icon(), input, closer),
    status,
    list,
    element(
      'p',
      { class: 'keys', lang: 'en' },
      key('↑'),
      key('↓'),
      ' choose ',
      key('Enter'),
      ' open ',
      key('Esc'),
      ' close',
    ),
  );
  const host = document.createElement(TAG);
  const root = host.attachShadow({ mode: 'open' });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  const corner = element('div', { role: 'search', 'aria-label': 'Search this site' }, button);
  root.append(corner, dialog);

  /** This belongs to the newest search. An answer to any other is dropped, whenever it arrives. */
  let current = new AbortController();
  /** This is true from a change of the query until its answer is shown. */
  let isWaiting = false;
  /** Enter was pressed while the list still showed an earlier query's results. */
  let opensFirst = false;
  let optionCount = 0;

  const options = () => [...list.querySelectorAll('.option')].filter((option) => option instanceof HTMLElement);
  const chosen = () => options().find((option) => option.id === input.getAttribute('aria-activedescendant'));

  /** @param {HTMLElement | undefined} option */
  function choose(option) {
    chosen()?.setAttribute('aria-selected', 'false');
    option?.setAttribute('aria-selected', 'true');
    if (option) input.setAttribute('aria-activedescendant', option.id);
    else input.removeAttribute('aria-activedescendant');
  }

  const asOption = () => ({ role: 'option', id: `option-${optionCount++}`, 'aria-selected': 'false', tabindex: '-1' });

  /** @param {Passage} passage */
  function snippetOf({ snippet, highlights }) {
    const first = highlights[0]?.[0] ?? 0;
    const cut = first > LEAD_CHARACTERS ? Math.min(first, snippet.indexOf(' ', first - LEAD_CHARACTERS) + 1) : 0;
    const line = element('span', { class: 'snippet', dir: 'auto' }, cut > 0 ? '…' : '');
    let done = cut;
    for (const [start, end] of highlights) {
      line.append(snippet.slice(done, start), element('mark', {}, snippet.slice(start, end)));
      done = end;
    }
    line.append(snippet.slice(done));
    return line;
  }

  /**
   * @param {'page' | 'section'} kind
   * @param {string} href
   * @param {string} title
   * @param {Passage} [passage]
   */
  function linkTo(kind, href, title, passage) {
    const heading = element('span', { class: 'title', dir: 'auto' }, title);
    const snippet = passage?.snippet ? [' ', snippetOf(passage)] : [];
    return element('a', { ...asOption(), class: `option ${kind}`, href }, heading, ...snippet);
  }

  /**
   * A heading that has no anchor is reached by a text fragment, in which a hyphen must be escaped too.
   * @param {{ title: string, url: string }} section
   */
  function addressOf({ title, url }) {
    return url.includes('#') ? url : `${url}#:~:text=${encodeURIComponent(title).replaceAll('-', '%2D')}`;
  }

  /** @param {Result} result */
  function groupOf(result) {
    const title = result.title || result.url;
    const sections = [result, ...(result.further ?? [])].flatMap((passage) =>
      passage.section ? linkTo('section', addressOf(passage.section), passage.section.title, passage) : [],
    );
    const page = linkTo('page', result.url, title, result.section ? undefined : result);
    (result.section ? sections[0] : page).classList.add('best');
    return element('div', { role: 'group', 'aria-label': title }, page, ...sections);
  }

  /**
   * @param {string} text
   * @param {() => void} act
   */
  function actionOf(text, act) {
    const option = element('div', { ...asOption(), class: 'option action', lang: 'en' }, text);
    option.addEventListener('click', () => {
      input.focus();
      act();
    });
    return option;
  }

  /**
   * @param {string} message
   * @param {HTMLElement[]} rows
   */
  function show(message, rows) {
    isWaiting = false;
    status.textContent = message;
    list.replaceChildren(...rows);
    list.hidden = rows.length === 0;
    input.setAttribute('aria-expanded', String(rows.length > 0));
    choose(undefined);
  }

  /** @param {Answer} answer */
  function summaryOf({ total, totalIsExact, notice, coverage }) {
    const pages = total === 1 ? '1 page matches.' : `${totalIsExact ? '' : 'About '}${total} pages match.`;
    const gap = coverage.answered < coverage.of ? ' Part of the index did not answer, so pages may be missing.' : '';
    return notice ?? (total === 0 ? `No page matches “${input.value.trim()}”.` : pages) + gap;
  }

  /**
   * @param {Answer} answer
   * @param {number} offset
   */
  function showAnswer(answer, offset) {
    const { results, total, suggestion } = answer;
    const earlier = offset === 0 ? [] : [...list.children].filter((row) => row instanceof HTMLElement).slice(0, -1);
    const groups = results.filter(({ url }) => url.startsWith(`${location.origin}/`)).map(groupOf);
    const next = offset + results.length;
    const hasMore = results.length > 0 && next < Math.min(total, LAST_OFFSET);
    const correct = () => {
      input.value = suggestion ?? '';
      void search();
    };
    const { scrollTop } = list;
    chosen()?.setAttribute('aria-selected', 'false');
    show(summaryOf(answer), [
      ...earlier,
      ...(suggestion === undefined ? [] : [actionOf(`Did you mean “${suggestion}”?`, correct)]),
      ...groups,
      ...(hasMore ? [actionOf('More results', () => void search(next))] : []),
    ]);
    list.scrollTop = offset === 0 ? 0 : scrollTop;
    choose(options().find((option) => option.matches('.best') && groups[0]?.contains(option)) ?? options()[0]);
    if (offset > 0) chosen()?.scrollIntoView({ block: 'nearest' });
  }

  async function search(offset = 0) {
    current.abort();
    const { signal } = (current = new AbortController());
    opensFirst = false;
    if (input.value.trim() === '') return show('', []);
    isWaiting = true;
    await new Promise((done) => setTimeout(done, SEARCH_AFTER_MS));
    if (signal.aborted) return;
    if (list.hidden) status.textContent ||= 'Searching…';
    const query = new URLSearchParams({
      q: input.value,
      offset: `${offset}`,
      from: location.origin + location.pathname,
    });
    const answer = await fetch(`${endpoint.href}?${query}`, {
      signal: AbortSignal.any([signal, AbortSignal.timeout(GIVE_UP_AFTER_MS)]),
      credentials: 'same-origin',
      referrerPolicy: 'no-referrer',
    })
      .then((response) => /** @type {Promise<Answer>} */ (response.json()))
      .catch(() => undefined);
    if (signal.aborted) return;
    if (answer?.results) {
      showAnswer(answer, offset);
      if (opensFirst) chosen()?.click();
      return;
    }
    // A browser does not tell a page whether another origin is off or has refused it.
    const cause =
      answer?.error?.message ??
      `the node at ${endpoint.origin} cannot be reached, or was not started with --site-search ${location.origin}`;
    show(`Search is not available: ${cause}.`, [actionOf('Try again', () => void search())]);
    choose(options()[0]);
  }

  /** The dialog takes the script's `data-theme`, or else the page's one colour scheme, or else the visitor's. */
  function mount() {
    const scheme =
      script?.dataset.theme ?? getComputedStyle(document.documentElement).colorScheme.replace(/ ?only ?/, '');
    corner.dataset.theme = dialog.dataset.theme = scheme;
    corner.hidden = document.querySelector(OPENER) !== null;
    if (!host.isConnected) document.body.append(host);
  }

  function open() {
    mount();
    if (!dialog.open) dialog.showModal();
    input.focus();
    input.select();
  }

  function close() {
    opensFirst = false;
    dialog.close();
  }

  /** @param {KeyboardEvent} event */
  function onKeyInDialog(event) {
    // Safari ends a composition before it reports the Enter that ended it, and marks that only by this code.
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === 'Escape' || isShortcut(event)) close();
    else if (event.key === 'Tab') (root.activeElement === input ? closer : input).focus();
    else if (event.target !== input) return;
    else if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
      const all = options();
      const at = all.findIndex((option) => option.ariaSelected === 'true');
      choose(all.at((at + (event.key === 'ArrowDown' ? 1 : -1)) % all.length));
      chosen()?.scrollIntoView({ block: 'nearest' });
    } else if (event.key !== 'Enter') return;
    else if (isWaiting) opensFirst = true;
    else
      chosen()?.dispatchEvent(
        new MouseEvent('click', { bubbles: true, ctrlKey: event.ctrlKey, metaKey: event.metaKey }),
      );
    event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  function isShortcut({ key: pressed, ctrlKey, metaKey, altKey, shiftKey }) {
    return (isApple ? metaKey : ctrlKey) && !altKey && !shiftKey && pressed === 'k';
  }

  button.addEventListener('click', open);
  closer.addEventListener('click', close);
  input.addEventListener('input', () => void search());
  dialog.addEventListener('keydown', onKeyInDialog);
  // To the page, a key in a shadow tree seems to be pressed outside any field, and would set off its shortcuts.
  for (const type of ['keydown', 'keypress', 'keyup'])
    dialog.addEventListener(type, (event) => event.stopPropagation());
  dialog.addEventListener('mousedown', (event) => {
    if (event.target !== dialog) return;
    event.preventDefault();
    close();
  });
  list.addEventListener('mousedown', (event) => event.preventDefault());
  list.addEventListener('click', ({ target, ctrlKey, metaKey, shiftKey }) => {
    if (target instanceof Element && target.closest('a') && !ctrlKey && !metaKey && !shiftKey) close();
  });
  document.addEventListener('click', (event) => {
    if (!(event.target instanceof Element) || !event.target.closest(OPENER)) return;
    event.preventDefault();
    open();
  });
  window.addEventListener('keydown', (event) => {
    const [target] = event.composedPath();
    const isInField =
      target instanceof HTMLElement && (target.isContentEditable || target.matches('input, textarea, select'));
    const isSlash = event.key === '/' && !isInField && !event.ctrlKey && !event.metaKey && !event.altKey;
    if (event.defaultPrevented || !(isShortcut(event) || isSlash)) return;
    event.preventDefault();
    open();
  });
  if (document.readyState === 'loading') document.addEventListener('DOMContentLoaded', mount);
  else mount();
})();
