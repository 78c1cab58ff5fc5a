/* Which functions a search finds, or a pattern hides. */
import { memo } from '../base/memo.js';

/** @import { Recording } from './recording.js' */
/** @typedef {{name: string, bare: string, module: string, home: string}} Named */

/** The texts between a pattern's bars. @param {string} pattern */
export function textsOf(pattern) {
    return pattern
        .split('|')
        .map((text) => text.trim())
        .filter(Boolean);
}

/** Whether the pieces occur in that order. @param {string[]} pieces @param {string} subject */
function occur(pieces, subject) {
    let at = 0;
    for (const piece of pieces) {
        at = subject.indexOf(piece, at);
        if (at < 0) return false;
        at += piece.length;
    }
    return true;
}

/** As src/analysis/profile/code_pattern.h says; null for no pattern. @param {string} pattern */
function testerFor(pattern) {
    const texts = textsOf(pattern.toLowerCase());
    if (!texts.length) return null;
    return (/** @type {string[]} */ names, /** @type {string} */ path) =>
        texts.some((text) => {
            const file = text.includes('/') ? path : path.slice(path.lastIndexOf('/') + 1);
            return [...names, file].some((each) => occur(text.split('*'), each.toLowerCase()));
        });
}

/** @param {string} pattern */
export function hiderFor(pattern) {
    const test = testerFor(pattern);
    return test && ((/** @type {Named} */ { bare, module, home }) => test([bare, module], home));
}

/** A search looks in the arguments too. @param {string} search */
export function matcherFor(search) {
    const test = testerFor(search);
    return (/** @type {Named} */ { name, bare, module, home }) =>
        !test || test([name, bare, module], home);
}

/** A flag for each function, or null without a search. */
export const functionsFound = memo(
    (/** @type {Recording} */ { functions }, /** @type {string} */ search) =>
        search.trim() ? functions.map(matcherFor(search)) : null,
);
