import { fold } from '../analysis/fold.js';

/** These are the words with which one language frames a question: question words, pronouns, auxiliaries, particles. */
export interface FramingWords {
  /** These mean nothing else in another language or in code, even without their accents, so they frame any query. */
  sure: ReadonlySet<string>;
  /** These do, as `die`, `comment` and `os` do, so they frame only a query that is in this language. */
  ambiguous: ReadonlySet<string>;
}

/** Each row has a language's sure words, a bar, and its ambiguous words. */
const ROWS: Record<string, string> = {
  ca: `què quina puc perquè amb els | com on per qui que de del la el les un una en es és fer meu meva al i quan quin`,
  cs: `jak kdy který která které mohu můžu lze jsem jsou nebo | co kdo se si na je do pro ve ze za od to mám můj moje a
    v s z k o proč kde`,
  da: `hvordan hvorfor hvad hvornår hvilken hvilke hvor hvem jeg og ikke til af på | kan skal man er en et den det de at
    med fra min mit mine du har gør som om i`,
  de: `wie warum wieso weshalb wann welche welcher welches welchen wer wo woher womit ich kann können könnte muss soll
    sollte möchte gibt mein meine meinen meinem meiner mich einen einem einer eine ein eines ist sind wird werden und
    oder für nicht zum zur beim wenn ohne auf das dem von zu | was man die der den des es im am an in mit bei aus um
    nach vom ob du wir sie hat habe bin war will mache macht geht tun bitte mir`,
  es: `cómo qué cuál cuáles cuándo dónde quién cuánto puedo puede debo quiero necesito hago una para por los las el que |
    porque se es son un de del la lo le en con sin al mi mis su sus yo me hay hacer y o a si está manera forma`,
  fi: `miten kuinka miksi mitä milloin missä mistä voin voiko voinko minun onko että | on ja tai ei se voi kun jos olen
    minä kuka mikä`,
  fr: `pourquoi quoi quel quelle quels quelles quand combien je puis peux peut faut veux voudrais est une les dans avec
    pour sur que qui qu ce le un | comment où faire fait on il la des du de en et au aux mon ma mes son sa ses se ne pas
    par sans ou si à y l d j c n s t dois`,
  hu: 'hogyan miért mikor melyik tudok tudom lehet kell egy hogy | mi mit ki az a van nem meg be el vagy is és hol',
  id: `bagaimana mengapa kenapa apakah kapan siapa saya untuk dengan adalah | cara apa mana bisa dapat di ke dari dan
    atau ini itu pada yang`,
  it: `quale quali quando posso devo voglio faccio può che della nel nella gli il di una | come cosa dove chi si è un
    uno la lo le del dei da in con su per fare mio mia miei al e o non ho i l perché`,
  nl: `waarom wanneer welke waar ik mijn moet kunnen een het niet voor zijn naar | wat wie kan wil je de van in op met
    is er en of om te dat die aan uit bij doe hoe kun`,
  no: `hvordan hvorfor hva hvilken hvilke hvor hvem jeg og ikke til på | når kan skal må man er en et ei den det de å med
    fra av min mitt mine du har gjør som om i`,
  pl: `jak dlaczego czemu kiedy gdzie który która które czy mogę można chcę się jest dla że | co kto na do od po za to nie
    mój moja moje mam są w z i o`,
  pt: `como qual quais quando quem posso devo quero preciso faço uma não para por que | porque se é são um o a os as de
    do da dos das em no na nos com sem ao meu minha eu fazer e ou pode maneira onde`,
  ro: 'unde pentru sunt | cum ce care pot este un o de la în cu pe din se nu meu mea fac când cine să și',
  sv: `hur varför vilken vilket vilka och att är inte på | vad när var vem kan ska man en ett den det de med från av
    till min mitt mina du har gör som om i för jag`,
  tr: `nasıl neden niçin nedir nerede hangi hangisi nelerdir yapılır yapabilirim yaparım için bir ile bu | ne kim mi mu
    ben benim de da ve veya var zaman`,
  ru: `как почему зачем когда где куда какой какая какие каким кто что сколько можно могу нужно надо хочу ли я мне мой моя
    мои такое сделать если без при | `,
  uk: 'як чому навіщо коли який яка які хто що скільки можна можу треба потрібно чи мені мій зробити | де це та і з до',
  el: 'πώς γιατί πότε πού ποιο ποια ποιος τι μπορώ πρέπει είναι να το τα την τον της του ένα μια και για με σε από μου | ο η',
  ar: 'كيف لماذا ماذا متى أين هل يمكن يمكنني أستطيع أريد كيفية | ما هو هي كم',
  fa: 'چگونه چطور چرا چیست کجا آیا کدام کنم توانم میتوانم است برای | چه می به با یک',
  he: 'איך כיצד למה מדוע מתי איפה האם אפשר אני את של | מה מי זה עם על',
  hi: 'कैसे क्यों क्या कब कहाँ कौन मैं है हैं करें करूं सकता सकते में का की के को से | ',
};

function wordsOf(list: string): Set<string> {
  return new Set(list.split(/\s+/).filter(Boolean).map(fold));
}

export const FRAMING_WORDS: readonly FramingWords[] = Object.values(ROWS).map((row) => {
  const [sure, ambiguous] = row.split('|').map(wordsOf);
  return { sure, ambiguous };
});

/** These English words are no stop words, but say as little. Contractions are folded without their apostrophe. */
export const ENGLISH_FRAMING_WORDS: ReadonlySet<string> = wordsOf(`
  im ive youre dont doesnt didnt isnt arent wasnt werent cant cannot couldnt shouldnt wouldnt wont hasnt havent whats hows
  anyone anybody someone somebody myself`);

/** These words frame a question only in such a row. The patterns are matched on folded words with one space between. */
export const ENGLISH_FRAMES: readonly RegExp[] = [
  /\b(?:best|easiest|simplest|quickest|right|proper|correct|recommended|preferred|good|better|easy|simple|a|any) ways? (?:to|of)\b/g,
  /\bis it (?:possible|ok|okay) to\b/g,
  /\b(?:i|we|im|id) (?:am |are |would |just )?(?:want|need|like|trying|wondering|wonder)\b/g,
  /\b(?:you|someone|somebody|anyone|anybody|please) (?:tell|show|explain|help|know)\b/g,
  /^(?:tell|show|help) me\b/g,
  /\bhow (?:much|many|come|does one|can one|would one)\b/g,
  /\bgo about\b/g,
  /\b(?:thanks|thank you)$/g,
  /(?<=^what (?:does|do) .{1,200} )mean$/g,
  /(?<=^how (?:does|do(?! i | you | we )) ?.{1,200} )work$/g,
];

/** These frame a question in the scripts that have no spaces. Each pair of characters that overlaps one weighs little. */
export const UNSPACED_FRAMES: RegExp = new RegExp(
  `为什么 為什麼 是什么 是什麼 什么是 什麼是 怎么样 怎麼樣 怎么 怎麼 怎样 怎樣 如何 什么 什麼 请问 請問 哪里 哪裡 是否 能否 吗 嗎
  どうすれば どうやって どのように どうして なぜ ですか ますか でしょうか とは には を教えて ください
  어떻게 무엇인가요 무엇 하나요 인가요 합니까 하려면 อย่างไร ยังไง ทำไม คืออะไร`
    .split(/\s+/)
    .join('|'),
  'g',
);
