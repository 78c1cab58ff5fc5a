/* What choosing a recording's path, or one of its steps, does to the page. */

/** @import { Recording } from '../model/recording.js' */
/** @import { State } from '../model/state.js' */
/** @import { Step } from './model.js' */

/** @param {Recording} recording @param {Step} step @returns {Partial<State>} */
export function showingStep({ functions, files }, { name, module, file, line }) {
    const picked = functions.findIndex((each) => each.name === name && each.module === module);
    const number = files.findIndex(({ path }) => path === file);
    return { picked, marker: line && number > 0 ? [number, line] : null };
}

/** Lists a path's steps, and shows its costliest. @param {Recording} recording @param {number} path @returns {Partial<State>} */
export function openingPath(recording, path) {
    if (path < 0) return { path };
    const costliest = recording.hot.paths[path].steps.reduce((a, b) => (b.share > a.share ? b : a));
    return { panel: 'paths', path, ...showingStep(recording, costliest) };
}
