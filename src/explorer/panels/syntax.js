/* Colours one line of source. It knows just enough of C, C++, Rust and Fortran to guide the eye. */
import { element } from '../base/dom.js';

const KEYWORDS =
    'auto bool break call case catch char class const constexpr continue default delete do double ' +
    'else end enum extern float fn for function goto if impl inline int integer let long loop ' +
    'match mut namespace new pub real return short sizeof static struct subroutine switch ' +
    'template then throw try typedef typename union unsafe unsigned use using void while';

const TOKENS = {
    comment: /\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:[\s/].*|$)|^\s*!\s.*/,
    string: /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'/,
    keyword: new RegExp(`^\\s*#\\s*\\w+|\\b(?:${KEYWORDS.replaceAll(' ', '|')})\\b`),
    literal: /\b\d[\w.]*/,
};

const PATTERN = new RegExp(
    Object.values(TOKENS)
        .map(({ source }) => `(${source})`)
        .join('|'),
    'g',
);

/** @param {string} line */
export function highlight(line) {
    const parts = [];
    let at = 0;
    for (const match of line.matchAll(PATTERN)) {
        const kind = Object.keys(TOKENS)[match.slice(1).findIndex(Boolean)];
        parts.push(line.slice(at, match.index), element('span', kind, match[0]));
        at = match.index + match[0].length;
    }
    return [...parts, line.slice(at)];
}
