import type { Route } from '../../support/site.js';
import { link, page, PROSE, range, word } from './trap-sites.js';

export const article = (title: string, text: string, links = '') =>
  page(title, `<h1>${title}</h1><p>${text}</p>${links}`);
export const aboutBees = (n: number, links = '') =>
  article(
    `Beekeeping ${word(n)}`,
    `Beekeeping starts with a hive. The hive ${word(n)} gives honey, as beekeeping should.`,
    links,
  );
export const aboutTides = (n: number, links = '') => article(`Tides ${word(n)}`, `${PROSE} ${word(n)}`, links);

/** A site with `size` pages about tides that all link to each other, and whatever `extra` its front page links to. */
export function tideSite(size: number, extra = ''): Record<string, Route> {
  const all = range(size)
    .map((n) => `<li>${link(`/t/${word(n)}`, `Tides ${word(n)}`)}`)
    .join('');
  const pages = range(size).map((n) => [`/t/${word(n)}`, aboutTides(n, all)]);
  return { '/': article('The coast', PROSE, `${all}<li>${extra}`), ...Object.fromEntries(pages) };
}

/** A site with a chain of `size` pages about bees under `/b/`. Neither anchors nor addresses name the subject. */
export function beeSite(size: number): Record<string, Route> {
  const next = (n: number) => (n < size ? link(`/b/${word(n + 1)}`) : '');
  return Object.fromEntries(range(size).map((n) => [`/b/${word(n)}`, aboutBees(n, next(n))]));
}
