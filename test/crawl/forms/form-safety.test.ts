import { expect, test } from 'vitest';
import { refusalOf } from '../../../crawl/forms/form-safety.js';
import { blankQuery, searchFormOf, submissionOf } from '../../../crawl/forms/search-form.js';
import { readResource } from '../../../crawl/mod.js';

async function formIn(markup: string) {
  const body = Buffer.from(
    `<!doctype html><title>Page</title><p>${'The valley has a mill and a weir. '.repeat(60)}</p>${markup}`,
  );
  const extras = { linkContexts: false, forms: true };
  const headers = { 'content-type': 'text/html; charset=utf-8' };
  const read = await readResource({ url: 'https://example.org/a/page?x=1', headers, body, extras });
  if (read.kind !== 'page' || !read.extras?.forms?.length) throw new Error(`no form was read in ${markup}`);
  return read.extras.forms[0];
}

const PICK = '<select name=item><option>1<option>2</select>';
const BOX = '<input name=q>';
const form = (inside: string, button: string, attributes = 'action=/x') =>
  `<form ${attributes}>${inside}<button>${button}</button></form>`;

test.each([
  form(BOX, 'Search', 'method=POST'),
  form(BOX, 'Search', 'method=dialog'),
  `<form>${BOX}<button formmethod=post>Search</button></form>`,
  ...['password', 'PASSWORD', 'file', 'email', 'tel'].map((type) =>
    form(`${BOX}<input type=${type} name=z>`, 'Search'),
  ),
  ...['e-mail', 'user_email', 'pwd', 'qty', 'csrf_token'].map((name) => form(`${BOX}<input name=${name}>`, 'Search')),
  `${form(BOX, 'Search', 'id=f')}<input type=password name=z form=f>`,
  `<table><tr><td><form>${BOX}<button>Search</button></td><td><input type=password name=z></td></tr></table></form>`,
  form('<textarea name=sql></textarea>', 'Search'),
  ...['Delete', 'Log in', 'Place order', 'Add to basket', 'Book now', 'Save this search', 'Find and remove'].map(
    (label) => form(PICK, label),
  ),
  ...['Löschen', 'Commander', 'Comprar', 'Удалить', '削除する', '购买', '주문하기', 'Futa', 'Dileu'].map((label) =>
    form(PICK, label),
  ),
  ...['Futa', 'Make it so'].map((label) => form('<input type=search name=q>', label)),
  ...['/cart/add', '/deleteItem.php', '/order', '/x?do=unsubscribe'].map((action) =>
    form(BOX, 'Go', `action="${action}"`),
  ),
  form(`${BOX}<input type=hidden name=_method value=DELETE>`, 'Search'),
  form(`${BOX}<select name=action><option>view<option>approve</select>`, 'Go'),
  form(`${BOX}<input type=checkbox name=purge>`, 'Search'),
  form(BOX, 'Go', 'onsubmit="return confirm(\'Sure?\')"'),
  `<h2>Remove a member</h2>${form(BOX, 'OK')}`,
  `<form>${BOX}<button>Search</button><button name=x>Delete all</button></form>`,
  `<form>${PICK}<input type=image src=a.png alt="Buy"></form>`,
  form(PICK, 'Submit'),
  form(PICK, 'Submit', 'action=/catalogue/new'),
  `<form>${BOX}<button name=x>Futa</button><button>Search</button></form>`,
  form(PICK, 'Show invoice and charge me'),
  `<form>${PICK}</form>`,
  ...['password1', 'newpassword', 'emailaddress', 'email2'].map((name) => form(`<input name=${name}>`, 'Find')),
  form('<label>E-mail address <input name=f1></label>', 'Look up'),
  form('<table><tr><td>Passwort:</td><td><input type=hidden name=x><input name=f1></td></tr></table>', 'Suchen'),
  form('<input name=q placeholder="Your e-mail address">', 'Go'),
  `<form>Add a note: ${BOX}</form>`,
  `<h2>Delete a note</h2><form>${BOX}</form>`,
  ...['Delete the matches', 'Treffer löschen', 'E-mail me new results'].map((text) =>
    form(`${BOX}<input type=checkbox name=x id=x><label for=x>${text}</label>`, 'Search'),
  ),
  form(`${BOX}<select name=then><option value=0>Keep<option value=1>Archive and delete</select>`, 'Search'),
  ...['/deleteitem.php', '/addtocart', '/placeorder', '/dologin', '/notes/del'].map((action) =>
    form(BOX, 'Go', `action=${action}`),
  ),
  form(`${BOX}<input type=hidden name=op value=rm>`, 'Go'),
])('%s is not sent', async (markup) => {
  expect(refusalOf(await formIn(markup))).toBeTypeOf('string');
});

test.each([
  ...['Search', 'Filter', 'Show', 'Show books', 'Suchen', 'Rechercher', 'Найти', '検索', '🔍'].map((label) =>
    form(PICK, label),
  ),
  `<form>${BOX}</form>`,
  form(BOX, 'Go'),
  form('<select name=kind><option>Paint remover<option>Excluir duplicados</select>', 'Search'),
  `<form>${BOX}<input type=submit id=edit-submit value=Search></form>`,
  `<h2>Contact</h2><form>${BOX}</form>`,
  ...['/catalogo-del-museo', '/cataloginfo'].map((action) => form(BOX, 'Go', `action=${action}`)),
  form(
    `${BOX}<label><input type=checkbox name=showdeleted> Deleted too</label><a href=/x>Remove filters</a>`,
    'Search',
  ),
  form(PICK, 'Submit', 'action=/search'),
  form('<select name=genre><option value="">Any genre<option>law</select>', 'Apply'),
  form(`${BOX}<label>Order by <select name=order><option>title<option>date</select></label>`, 'Search'),
  form(`${BOX}<select name=sort_order><option>up<option>down</select><input type=reset value=Reset>`, 'Search'),
  form('<select name=subject><option>Sign language<option>Law and order</select>', 'Search', 'action=/books'),
  `<form role=search><input name=term placeholder="Search your mail"><button aria-label=Search><svg></svg></button></form>`,
])('%s is sent', async (markup) => {
  expect(refusalOf(await formIn(markup))).toBeUndefined();
});

test('a submission is what a browser sends, with open options and the largest page size', async () => {
  const found = await formIn(`<form><input type=hidden name=db value="a b">${BOX}<input name=off disabled>
    <select name=g><option selected>law<option value=0>All genres</select><input type=checkbox name=new>
    <select name=per_page><option>10<option>50</select><input type=submit name=go value=Search></form>`);
  const search = searchFormOf(found)!;
  expect(submissionOf(search, blankQuery(search))).toBe(
    'https://example.org/a/page?q=&g=0&db=a+b&per_page=50&go=Search',
  );
  expect(submissionOf(search, { settings: [1, 1], words: 'é&' })).toContain('?q=%C3%A9%26&g=law&new=on&');
});
