/* The panel of hot paths. A click on a step shows its source. */
import { memo } from '../base/memo.js';
import { createPathTable } from '../paths/table.js';

/** @import { Recording } from '../model/recording.js' */
/** @import { App, Part, State } from '../model/state.js' */
/** @import { Step } from '../paths/model.js' */

/** @param {Recording} recording @param {Step} step @returns {Partial<State>} */
function showingStep({ functions, files }, { name, module, file, line }) {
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

/** @param {App} app @returns {Part} */
export function createPaths(app) {
    const table = createPathTable();
    const paint = memo((/** @type {Recording} */ recording, /** @type {unknown[]} */ ..._others) =>
        table.show(recording.hot, {
            open: app.state.path,
            setOpen: (path) => app.update(openingPath(recording, path)),
            show: (step) => app.update(showingStep(recording, step)),
            isShown(step) {
                const { picked, marker } = showingStep(recording, step);
                return picked === app.state.picked && String(marker) === String(app.state.marker);
            },
        }),
    );
    return {
        node: table.node,
        render() {
            const { recording, path, picked, marker } = app.state;
            paint(app.recordings[recording], path, picked, marker, table.node.clientHeight);
        },
    };
}
