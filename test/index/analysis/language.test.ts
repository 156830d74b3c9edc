import { expect, test } from 'vitest';
import { detectLanguage } from '../../../index/analysis/mod.js';

const ENGLISH = 'The owl hunts at night, and it can find a mouse by sound alone when the field is dark.';
const GERMAN = 'Die Eule jagt in der Nacht und findet eine Maus auch dann, wenn das Feld nicht beleuchtet ist.';

test.each([
  [ENGLISH, '', 'en'],
  [ENGLISH, 'de', 'en'],
  [GERMAN, 'de-AT', 'de'],
  [GERMAN, 'en', 'de'],
  [GERMAN, '', 'de'],
  ['La chouette chasse la nuit et trouve une souris dans le noir, grâce à son ouïe très fine.', '', 'fr'],
  ['Pöllö metsästää yöllä ja löytää hiiren pelkän äänen perusteella, vaikka pelto olisi pimeä.', 'en', 'fi'],
  ['Сова охотится ночью и находит мышь по одному только звуку, даже когда в поле темно.', 'en', 'ru'],
  ['フクロウは夜に狩りをして、音だけでネズミを見つけます。', 'en', 'ja'],
  ['猫头鹰在夜间捕猎，只靠声音就能找到老鼠。', '', 'zh'],
  ['올빼미는 밤에 사냥하며 소리만으로 쥐를 찾는다.', '', 'ko'],
  ['Kontakt', 'nb-NO', 'no'],
  ['', '', ''],
  ['404', '<script>', ''],
])('%s, declared as %j, is %j', async (text, declared, language) => {
  expect(await detectLanguage(text, declared)).toBe(language);
});

test('English navigation does not hide the language of a long page', async () => {
  expect(await detectLanguage(`${ENGLISH} `.repeat(30) + `${GERMAN} `.repeat(500), '')).toBe('de');
});
