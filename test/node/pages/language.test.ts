import fc from 'fast-check';
import { expect, test } from 'vitest';
import { languageOf } from '../../../node/pages/language.js';
import { packBody, type PageBody } from '../../../protocol/mod.js';
import { page } from '../../support/corpus.js';

test('the head of any page gives its language', () => {
  const texts = fc.string({ unit: 'binary', maxLength: 5000, size: 'max' });
  fc.assert(
    fc.property(texts, fc.constantFrom('', 'de', 'pt-BR'), (text, language) => {
      expect(languageOf(packBody(page('http://a.test/', text, { language })) as PageBody)).toBe(language);
    }),
  );
});

test('unreadable content has no language', () => {
  expect(languageOf({ content: Uint8Array.of(255, 255, 255) })).toBe('');
});
