import MarkdownIt from 'markdown-it';

/** Blocks in these languages are the contents of files. Any other would let a command into the manual untested. */
const DATA_LANGUAGES = ['dockerfile', 'html', 'json', 'nginx', 'toml'];

export interface Step {
  /** This is the text of an `sh` block. */
  commands: string;
  /** These are the lines of the `text` blocks that follow it, which say what the commands print. */
  output: string[];
}

/** The code blocks of one page of the manual. Its steps are handed out in order, and none can be passed over. */
export class Page {
  private readonly steps: Step[] = [];
  private readonly data: { language: string; content: string }[] = [];

  constructor(markdown: string) {
    for (const { type, info, content } of new MarkdownIt().parse(markdown, {})) {
      if (type !== 'fence' && type !== 'code_block') continue;
      const last = this.steps.at(-1);
      if (info === 'sh') this.steps.push({ commands: content, output: [] });
      else if (info === 'text' && last) last.output.push(...content.split('\n').filter((line) => line.trim() !== ''));
      else if (DATA_LANGUAGES.includes(info)) this.data.push({ language: info, content });
      else throw new Error(`this block is neither commands, their output nor data:\n${content}`);
    }
  }

  /** Returns the next step, whose commands must contain `words`. */
  next(words: string): Step {
    const step = this.steps.shift();
    if (step?.commands.includes(words)) return step;
    throw new Error(`the next block should have "${words}", but is:\n${step?.commands ?? 'missing'}`);
  }

  /** Passes over the next step, which no test can run for the given reason. */
  setAside(words: string, reason: string): void {
    if (reason.trim() === '') throw new Error(`say why "${words}" is not run`);
    this.next(words);
  }

  /** Returns the first block in a language, such as the HTML that the reader is told to copy. */
  block(language: string): string {
    const found = this.data.find((each) => each.language === language);
    if (found === undefined) throw new Error(`the page has no ${language} block`);
    return found.content;
  }

  /** Throws if a step is left. */
  finish(): void {
    if (this.steps.length > 0) throw new Error(`this block is neither run nor set aside:\n${this.steps[0].commands}`);
  }
}

/** Returns the first of `lines` that `printed` lacks in this order. `…` stands for any text, and spacing does not count. */
export function firstMissing(lines: string[], printed: string): string | undefined {
  let rest = printed;
  for (const line of lines) {
    const escaped = line.trim().replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
    const match = new RegExp(escaped.replaceAll('…', '.*').replace(/ +/g, ' +')).exec(rest);
    if (match === null) return line;
    rest = rest.slice(match.index + match[0].length);
  }
  return undefined;
}
