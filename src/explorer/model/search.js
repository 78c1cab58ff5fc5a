/* Which functions a search finds. */
import { memo } from '../base/memo.js';

/** @import { Recording } from './recording.js' */

/** Any of the texts between bars, in a name or a module, whatever the case. @param {string} search */
export function matcherFor(search) {
    const texts = search
        .toLowerCase()
        .split('|')
        .map((text) => text.trim())
        .filter(Boolean);
    return (/** @type {{name: string, module: string}} */ { name, module }) =>
        !texts.length || texts.some((text) => `${name}\n${module}`.toLowerCase().includes(text));
}

/** A flag for each function, or null without a search. */
export const functionsFound = memo(
    (/** @type {Recording} */ { functions }, /** @type {string} */ search) =>
        search.trim() ? functions.map(matcherFor(search)) : null,
);
