import { describe, expect, test } from 'vitest';
import { compileQuery, describeQuery, excludedBy, lackedWords, parseQuery } from '../../../index/mod.js';
import { compile, page, positionsOf, termIn } from '../analysis/pages.js';

/** The words that find a page by default. */
const finding = (text: string) =>
  compile(text)
    .sought.map((word) => word.text)
    .join(' ');
const run = (text: string) => describeQuery(compile(text, { match: 'any' }));

describe('framing words', () => {
  test.each([
    ['How do I generate a random number?', 'generate random number'],
    ["what's the best way to copy a directory", 'copy directory'],
    ['I want to know if it is possible', 'know possible'],
    ['can someone explain what a monad is, thanks', 'monad'],
    ['what does idempotent mean', 'idempotent'],
    ['how do I make it work', 'make work'],
    ['best way station', 'best way station'],
    ['Wie kann man die Datei mit Git löschen?', 'Datei Git löschen'],
    ['comment créer une table dans la base', 'créer table base'],
    ['¿Cómo puedo crear un índice con SQL?', 'crear índice SQL'],
    ['come posso creare una tabella', 'creare tabella'],
    ['como faço para listar os arquivos', 'listar arquivos'],
    ['hoe kan ik een bestand openen', 'bestand openen'],
    ['jak mogę usunąć plik', 'usunąć plik'],
    ['dosya nasıl silinir', 'dosya silinir'],
    ['как мне удалить файл', 'удалить файл'],
    ['如何生成随机数', '生 成 随 机 数'],
    ['sql comment syntax', 'sql comment syntax'],
    ['die hard with the man du jour', 'die hard man du jour'],
    ['man page for du', 'man page du'],
    ['kde proc es si yang hoe', 'kde proc es si yang hoe'],
    ['the WHO report', 'WHO report'],
    ['how does Promise.all differ from any()', 'Promise all differ any'],
    ['the who', 'the who'],
  ])('%s', (text, words) => {
    expect(finding(text)).toBe(words);
  });

  test.each([
    ['how to fig', 'fig'],
    ['+the fig', '(fig OR the) AND the'],
    ['the "barn owl"', '"barn owl"'],
    ['fig +(x y)', '(fig OR (x AND y)) AND x AND y'],
    ['a + b ++i +%Y', 'b OR y'],
  ])('%s is run as %s', (text, meaning) => {
    expect(run(text)).toBe(meaning);
  });
});

test.each([
  ['How do I Prune figs, prune', 'figs', ['prune']],
  ['host name port', 'hostname', ['port']],
  ['max_open_files limit', 'files open at max', ['limit']],
  ['v4.17 notes', '17 notes of 4', ['v4.17']],
  ['owl barn OR tawny', 'tawny', ['owl']],
  ['owl barn OR tawny', 'owl', ['barn OR tawny']],
  ['git push --force', 'git push by force', ['--force']],
  ['北京大学图书馆', '北京大学', ['图书馆']],
])('for %s, a page of "%s" lacks %j', (text, body, lacked) => {
  const [{ words, sought }, analysed] = [compile(text), page(body)];
  const bodyPositions = words.map((word) => positionsOf(analysed)[termIn(analysed, word)]?.body ?? []);
  const counts = bodyPositions.map(({ length }) => [length]);
  expect(lackedWords(sought, { counts, bodyPositions, titlePositions: words.map(() => []) })).toEqual(lacked);
});

describe('pasted text', () => {
  const python = `Traceback (most recent call last):
  File "/home/ann/shop/main.py", line 12, in <module>
    basket = load(open("basket.json"))
  File "/usr/lib/python3.11/json/decoder.py", line 355, in raw_decode
    raise JSONDecodeError("Expecting value", s, err.value) from None
json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)`;
  const java = `Exception in thread "main" java.lang.IllegalStateException: Queue full
\tat java.base/java.util.AbstractQueue.add(AbstractQueue.java:98)
\tat com.shop.Orders.place(Orders.java:31)
\t... 12 more`;
  const node = `TypeError: Cannot read properties of undefined (reading 'map')
    at render (/home/ann/shop/list.js:14:22)
    at Module._compile (node:internal/modules/cjs/loader:1256:14)`;

  test.each([
    [python, 'json decoder JSONDecodeError Expecting value line column char'],
    [java, 'java lang IllegalStateException Queue full'],
    [node, 'TypeError read properties undefined reading'],
    ['ERROR: relation "shop_orders" does not exist', 'relation exist'],
    ["cp: cannot stat '/home/ann/my notes.txt': No such file or directory", 'cp stat file directory'],
    ['C:\\Users\\Ann\\shop\\Cart.cs(12,5): error CS0103: The name "total" does not exist', 'error CS0103 name exist'],
    ['2024-03-01 12:00:01 +0100 [error] connect() to 10.2.3.4:8080 failed', 'error connect failed'],
    ['/usr/bin/ld: cannot find -lssl: No such file', 'find -lssl file'],
    ['error: expected ) before char* OR "x', 'expected char x'],
    ['os.path.join(base_dir, b)', 'os path join'],
    ['open("my notes.txt", "r", encoding=None)', 'open encoding None'],
    ['git commit -m "mend the roof"', 'git commit -m'],
    ['cp -r /home/ann/photos /mnt/backup', 'cp -r'],
    ['dbtool -v -header shop.db old-stuff', 'dbtool -v -header'],
    ['Error: Some("attempt to write a readonly file") came', 'Some attempt write readonly file came'],
    ['/etc/hosts not working', 'etc hosts working'],
  ])('%s', (text, words) => {
    // A search box turns line breaks into spaces.
    for (const typed of [text, text.replaceAll('\n', '\r\n'), text.replaceAll('\n', ' ')]) {
      expect(finding(typed)).toBe(words);
      expect(run(typed)).not.toMatch(/ AND |NOT |"/);
    }
  });

  test('its values still count for a little, and all of them together for less than two words', () => {
    const weights = (text: string) => compile(text).words.filter(({ framing }) => framing);
    expect(weights('KeyError: "basket" was raised').find(({ text }) => text === 'basket')?.weight).toBe(0.3);
    const frames = Array.from({ length: 150 }, (_, i) => `at a.b.c.d.e.f.g.h${i}.run(Job${i}.java:${i})`);
    const values = weights(`LimitError: full ${frames.join(' ')}`);
    expect(values.reduce((sum, { weight }) => sum + weight, 0)).toBeLessThan(2);
  });

  test('operators still work after it, and with a sign within it', () => {
    expect(run('TypeError: x -jquery +vue site:a.org')).toMatch(/AND NOT jquery AND vue AND site:a.org$/);
    expect(run('ERROR: +"barn owl" -"tawny" has gone away')).toMatch(/AND "barn owl" AND NOT tawny$/);
  });

  test('a word is required before it too, and a plus sign within it is text', () => {
    expect(run('+vue +nuxt TypeError: cannot add +count here')).toMatch(/\) AND vue AND nuxt$/);
  });

  test.each(['error: "barn owl"', '"TypeError: barn owl" flew right away', '"print(" "barn owl"', '"stray "barn owl"'])(
    'the phrase in %s was typed, and stays one',
    (text) => {
      expect(run(text)).toMatch(/barn owl"/);
    },
  );

  test('under all, nothing is taken for pasted', () => {
    const parsed = parseQuery('ERROR: relation "x y" in /a/b/c/d not there', { pasted: false });
    expect(describeQuery(compileQuery(parsed, { match: 'all' }))).toMatch(/"x y" AND in\^0.1 AND a\^0.1 AND b AND/);
  });
});

test('each exclusion comes with the query that searches for it', () => {
  expect(excludedBy(parseQuery('owl -barn -p -(fig -plum) -site:a.org -std=c99'))).toEqual([
    { text: 'barn', instead: 'owl barn -p -(fig -plum) -site:a.org -std=c99' },
    { text: '(fig -plum)', instead: 'owl -barn -p (fig -plum) -site:a.org -std=c99' },
    { text: 'site:a.org', instead: 'owl -barn -p -(fig -plum) site:a.org -std=c99' },
  ]);
  expect(excludedBy(parseQuery('which owl -barn?'))).toEqual([{ text: 'barn', instead: 'which owl barn?' }]);
  expect(excludedBy(parseQuery('-Wall -Werror'))).toEqual([]);
});
