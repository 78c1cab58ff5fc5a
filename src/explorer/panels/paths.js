/* The panel of hot paths. A click on a step shows its source. */
import { memo } from '../base/memo.js';
import { openingPath, showingStep } from '../paths/choice.js';
import { createPathTable } from '../paths/table.js';

/** @import { Recording } from '../model/recording.js' */
/** @import { App, Part } from '../model/state.js' */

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
            paint(
                app.recordings[recording],
                path,
                picked,
                marker,
                table.node.clientHeight,
                table.node.clientWidth,
            );
        },
    };
}
