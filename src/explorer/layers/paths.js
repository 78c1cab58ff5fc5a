/* The layer of hot paths. */
import { themed, writeFitted } from '../base/canvas.js';
import { formatDuration } from '../base/format.js';
import { openingPath } from '../paths/choice.js';
import { LANE, makeLanes } from '../paths/lanes.js';

/** @import { Plot, Scope } from './kinds.js' */

const TOP = 22;

/** @param {number} lanes */
export function pathsHeight(lanes) {
    return TOP + LANE * lanes + 2;
}

/** @param {Scope} scope @returns {Plot} */
export function plotPaths({ recording, threads, view, width }) {
    const taken = new Set(threads);
    const lanes = makeLanes(recording.hot, view, width, (thread) => taken.has(thread));
    return {
        writesInGutter: true,
        draw({ pen, gutter }) {
            lanes.draw(pen, 0, TOP);
            pen.fillStyle = themed('muted');
            recording.hot.paths.forEach(({ name }, path) =>
                writeFitted(pen, name, 22 - gutter, TOP + (path + 0.45) * LANE, gutter - 30),
            );
        },
        describe: ({ time, y }) => lanes.describe(time, y - TOP, formatDuration),
        click({ time, y }) {
            const found = lanes.find(time, y - TOP);
            return found && openingPath(recording, found.path);
        },
        doubleClick({ time, y }) {
            const range = lanes.find(time, y - TOP)?.span;
            return range && { range };
        },
    };
}
