import { withoutAccents, wordsOfAddress } from '../read/words.js';

// These lists tell forms that search from forms that change something. A word that ends in `*` stands for all that
// begin so. Accents are left out. Words of scripts that have no spaces are found anywhere in a text.

const SEARCH = `
search* find lookup look filter* browse query results explore catalog catalogue
such* finden filtern durchsuchen ergebnis* recherch* chercher trouver filtr* resultat* busca* busqueda encontrar
pesquis* procur* cerca ricerca trova zoek* vind sok sog soeg søk søg soka hae haku etsi szukaj* wyszuk* hledat hledej
vyhled* hladat kereses keres cauta* ara arama cari pencarian tim
поиск искать найти пошук шукати знайти търсене търси αναζητηση بحث ابحث جستجو חיפוש חפש खोज*
検索 探す 絞り込 搜索 搜尋 搜寻 查询 查詢 查找 检索 筛选 검색 조회 ค้นหา 🔍 🔎`;

const SHOW = `
show view list display anzeigen zeigen afficher voir mostrar ver listar mostra visualizza toon tonen visa pokaz zobrazit
показать 表示 显示 顯示 查看 보기`;

/** These labels say nothing about what a form does. */
const NEUTRAL = 'go submit query ok apply run sql los anwenden ir vai aplicar appliquer';

/** These words ask for a removal even where a form otherwise only searches. */
const REMOVAL = `
delete remove destroy erase purge unsubscribe loschen loeschen entfernen supprimer effacer eliminar elimina borrar
rimuovi verwijder verwijderen radera slet slett poista usun smazat odstranit torles sterge hapus
удалить видалити διαγραφη حذف מחק 削除 删除 刪除 삭제`;

/** Programmers run these words together with others, as in `deleteitem.php`. */
const COMPOUND_CHANGE =
  /delete(?!d$)|remove(?!d$)|unsubscribe|^(?:destroy(?!e)|purge|addto|add(?:item|cart|user)|buynow|order(?:now|item|form))|^(?:log|sign)(?:in|out|up)|(?:login|logout|checkout|(?:place|submit|send|cancel|new|do)order)$/;

const CHANGE = `${REMOVAL}
drop wipe cancel* add create edit update save rename upload publish approve
reject ban block revoke reset restart reboot shutdown enable disable activate deactivate toggle install execute
buy order checkout cart basket purchase pay payment donate reserve booking bid transfer withdraw renew borrow
login logon logout logoff signin signout signup sign register enrol enroll join subscribe unsubscribe newsletter
orders deletion removal subscription* reservation* registration purchases payments charge
vote poll rate like follow unfollow comment reply send contact invite confirm* preferences settings
kaufen bestell* warenkorb anmeld* abmeld* einloggen registrier* speichern senden absenden
abonn* desabonn* abstimmen buchen stornieren bezahlen hinzufugen andern bestatigen
supprim* acheter command* panier connexion deconnexion inscri* desinscri* enregistrer envoyer voter reserver
annuler payer ajouter modifier valider elimin* comprar compra pedido pedir carrito sesion registr* suscri*
guardar enviar votar reservar pagar anadir agregar excluir apagar remover encomend* carrinho entrar sair salvar cadastr*
acquista ordina carrello accedi esci iscriv* salva invia vota prenota annulla paga aggiungi
verwijder* kopen winkelwagen inloggen uitloggen aanmelden afmelden opslaan verzend* verstuur kop bestall* logga
osta tilaa kirjaudu usun* kup kupuj zamow* koszyk zaloguj wyloguj zapisz wyslij koupit
objednat prihlasit sil satin siparis giris kaydet gonder beli pesan masuk xoa
удал* видал* купит* заказ* замов* корзин* войти вход выйти выход регистр* зарегистр* сохран* отправ* подпис* отпис*
голосов* оплат* добав* отмен* αγορα παραγγελια συνδεση شراء اطلب دخول إرسال קנה הזמן התחבר
購入 注文 カート ログイン ログアウト 登録 保存 送信 予約 投票 解約 追加 购买 購買 订单 訂單 下单 购物车 登录 登入
注册 註冊 订阅 訂閱 退订 取消 添加 支付 구매 주문 로그인 가입 저장 예약 ลบ ซื้อ`;

/** These words name a password or an e-mail address wherever they stand by a field. */
const CREDENTIAL = `
passw* passphrase kennwort contrasena senha wachtwoord haslo пароль email courriel correo
パスワード メールアドレス 密码 密碼 邮箱 비밀번호 이메일`;

/** A field with such a name takes a secret, a person's details, an amount, or a proof that the user meant an action. */
const PERSONAL = `
password passwd pwd pass passphrase passcode pin otp secret passwort kennwort contrasena senha wachtwoord haslo пароль
email mail courriel correo phone telephone tel username card cvv cvc iban captcha csrf* xsrf* nonce wpnonce token
qty quantity amount menge anzahl quantite cantidad quantidade quantita aantal ilosc количество
パスワード メール 数量 密码 密碼 邮箱 비밀번호 이메일`;

const ANY = `
all any every* none choose select pick alle beliebig tous toutes tout todos todas cualquier* tutti tutte alla wszystkie
все любой すべて 全て 全部 전체`;

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{So}]/u;

class WordList {
  private readonly whole: Set<string>;
  private readonly beginnings: string[];
  private readonly fragments: string[];

  /** `pattern` matches further words. */
  constructor(
    list: string,
    private readonly pattern?: RegExp,
  ) {
    const entries = list.trim().split(/\s+/);
    this.whole = new Set(entries);
    this.beginnings = entries.flatMap((entry) => (entry.endsWith('*') ? entry.slice(0, -1) : []));
    this.fragments = entries.filter((entry) => UNSPACED.test(entry));
  }

  has(word: string): boolean {
    if (this.whole.has(word) || this.pattern?.test(word)) return true;
    return this.beginnings.some((beginning) => word.startsWith(beginning));
  }

  /** Returns the first of the list's words that the text has. */
  findIn(text: string): string | undefined {
    const words = plainWords(text);
    // "Log in" is found as "login".
    const joined = words.slice(1).map((word, i) => words[i] + word);
    return (
      words.find((word) => this.has(word)) ??
      joined.find((word) => this.whole.has(word)) ??
      this.fragments.find((fragment) => text.includes(fragment))
    );
  }
}

export function plainWords(text: string): string[] {
  return wordsOfAddress(text).map(withoutAccents);
}

export const SEARCH_WORDS: WordList = new WordList(SEARCH);
export const SHOW_WORDS: WordList = new WordList(SHOW);
export const NEUTRAL_WORDS: WordList = new WordList(NEUTRAL);
export const CHANGE_WORDS: WordList = new WordList(CHANGE, COMPOUND_CHANGE);
export const REMOVAL_WORDS: WordList = new WordList(REMOVAL);
export const CREDENTIAL_WORDS: WordList = new WordList(CREDENTIAL);
export const PERSONAL_WORDS: WordList = new WordList(
  PERSONAL,
  /passw(?:or)?d|^(?:pass|pwd?)\d*$|email|^mail(?:\d|addr)/,
);
export const ANY_WORDS: WordList = new WordList(ANY);
