import { expect, test } from 'vitest';
import { firstMissing, Page } from './page.js';

const block = (language: string, content: string) => `\`\`\`${language}\n${content}\n\`\`\`\n\n`;
const [START, STOP] = [block('sh', 'rookery start'), block('sh', 'rookery stop')];

test('a block that the test of a page does not know fails that test, wherever it stands', () => {
  expect(() => new Page(STOP + START).next('rookery start')).toThrow(/but is:\nrookery stop/);
  const page = new Page(START + STOP);
  page.next('rookery start');
  expect(() => page.finish()).toThrow(/neither run nor set aside:\nrookery stop/);
  expect(() => page.setAside('rookery stop', '')).toThrow(/say why/);
  page.setAside('rookery stop', 'no node runs');
  expect(() => page.finish()).not.toThrow();
});

test.each([block('bash', 'rookery stop'), block('', 'rookery stop'), '    rookery stop\n'])(
  'commands cannot hide in another kind of block: %j',
  (markdown) => expect(() => new Page(START + markdown)).toThrow(/neither commands/),
);

test('the output that a page shows must be printed, in its order', () => {
  const { output } = new Page(START + block('text', 'Indexed 3 pages (…).\n\n1.  Rooks')).next('start');
  expect(firstMissing(output, 'Indexed 3 pages (5 fetched).\nmore\n1. Rooks\n')).toBeUndefined();
  expect(firstMissing(output, 'Indexed 4 pages (5 fetched).\n1. Rooks\n')).toBe('Indexed 3 pages (…).');
  expect(firstMissing(output, '1. Rooks\nIndexed 3 pages (5 fetched).\n')).toBe('1.  Rooks');
});
