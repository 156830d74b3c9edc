// These scripts run in the browser. They are text, since the node is compiled without the DOM's types.

/**
 * Runs in every frame before the page's own scripts. It removes the interfaces that open connections of their own,
 * keeps the page from starting other programs through `mailto:` and the like, silences the console and uncaught
 * errors, which would all be sent to the node, and counts the timers that are due within `soonMs`.
 */
export function preparation(soonMs: number): string {
  return `(() => {
    for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport', 'SharedWorker']) {
      delete globalThis[name];
    }
    for (const name of Object.keys(console)) {
      if (typeof console[name] === 'function' && name !== 'createTask') console[name] = () => {};
    }
    for (const name of ['error', 'unhandledrejection']) addEventListener(name, (event) => event.preventDefault());
    globalThis.navigation?.addEventListener('navigate', (event) => {
      if (!/^https?:/.test(event.destination.url)) event.preventDefault();
    });
    const due = new Set();
    const later = setTimeout.bind(globalThis);
    for (const kind of ['Timeout', 'Interval']) {
      const [set, clear] = [globalThis['set' + kind], globalThis['clear' + kind]];
      globalThis['set' + kind] = (task, ms, ...rest) => {
        const id = set(task, ms, ...rest);
        if (ms > 0 && ms <= ${soonMs}) {
          due.add(id);
          later(() => due.delete(id), ms);
        }
        return id;
      };
      globalThis['clear' + kind] = (id) => {
        due.delete(id);
        clear(id);
      };
    }
    Object.defineProperty(globalThis, '__timersDue', { get: () => due.size > 0 });
  })()`;
}

/** It runs beside the page's scripts, which could give it any value, so only a boolean is let out. */
export const TIMERS_DUE = `globalThis.__timersDue === true`;

const OPEN_ROOTS = `
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll('*')) if (element.shadowRoot) roots.push(element.shadowRoot);
  }`;

/** What `PROGRESS` gives. */
export interface PageProgress {
  parsed: boolean;
  elements: number;
  /** The length of the text that a reader would see. */
  characters: number;
}

export const PROGRESS = `(() => {
  ${OPEN_ROOTS}
  let [elements, characters] = [0, 0];
  for (const root of roots) {
    const walker = document.createTreeWalker(root === document ? (document.body ?? root) : root);
    for (let node; (node = walker.nextNode()); ) {
      if (node.nodeType !== Node.TEXT_NODE) elements++;
      else if (!/^(script|style|noscript)$/.test(node.parentNode.localName)) characters += node.data.trim().length;
    }
  }
  return { parsed: document.readyState !== 'loading', elements, characters };
})()`;

/**
 * Gives the document as markup, or null if that is longer than `maxLength`. Open shadow roots become templates. A router
 * may have changed the page's address, so the base that its links are relative to is written down.
 */
export function serialisation(url: string, maxLength: number): string {
  return `(() => {
    ${OPEN_ROOTS}
    for (const root of roots) for (const notice of root.querySelectorAll('noscript')) notice.remove();
    const base = document.baseURI.split('#')[0];
    if (base !== ${JSON.stringify(url)}) {
      document.head?.prepend(Object.assign(document.createElement('base'), { href: base }));
    }
    const top = document.documentElement;
    if (!top) return '';
    const start = top.cloneNode(false).outerHTML.replace(/(?:\\/>|><\\/[^<]*>)$/, '>');
    const inner = top.getHTML ? top.getHTML({ shadowRoots: roots.slice(1) }) : top.innerHTML;
    return start.length + inner.length > ${maxLength} ? null : '<!DOCTYPE html>' + start + inner + '</html>';
  })()`;
}
