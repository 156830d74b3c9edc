import { type Clause, DAY_MS, LAST_DAY, type Query } from '../model/mod.js';

function dateOf(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

/** Describes the compiled query on one line. A weight other than 1 is shown after `^`. */
export function describeQuery({ words, clause: root, order }: Query): string {
  const describe = (clause: Clause, nested: boolean): string => {
    switch (clause.kind) {
      case 'word': {
        const { text, weight } = words[clause.word];
        const shownWeight = weight === 0 || weight === 1 ? '' : `^${Number(weight.toFixed(2))}`;
        return `${clause.field ? `in${clause.field}:` : ''}${text}${shownWeight}`;
      }
      case 'phrase':
        return `${clause.field ? `in${clause.field}:` : ''}"${clause.words.map((word) => words[word].text).join(' ')}"`;
      case 'and':
      case 'or': {
        if (clause.clauses.length === 0) return clause.kind === 'and' ? '[every page]' : '[no page]';
        const text = clause.clauses.map((child) => describe(child, true)).join(` ${clause.kind.toUpperCase()} `);
        return nested ? `(${text})` : text;
      }
      case 'not':
        return `NOT ${describe(clause.clause, true)}`;
      case 'dated':
        return `date:${clause.from > 1 ? dateOf(clause.from) : ''}..${clause.to < LAST_DAY ? dateOf(clause.to) : ''}`;
      case 'among':
        return `[among ${clause.ids.length} ${clause.ids.length === 1 ? 'page' : 'pages'}]`;
    }
  };
  return describe(root, false) + (order === 'date' ? ', newest first' : '');
}
