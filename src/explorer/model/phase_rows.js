/* Where the phases of several threads go in one band, so that none is drawn over another. */
import { oncePer } from '../base/memo.js';
import { instanceSpan } from './recording.js';

/** @import { Recording } from './recording.js' */

/** More rows would leave the lane no room. */
export const MAX_ROWS = 8;

/** For each thread, how deep its phases nest, and when the first starts and the last ends. */
const extentsOf = oncePer((/** @type {Recording} */ recording) =>
    recording.threads.map((_, thread) => {
        const { start, length, phase } = recording.instances;
        const extent = { depth: 0, from: Infinity, to: 0 };
        for (let [i, end] = instanceSpan(recording, thread); i < end; i++) {
            extent.depth = Math.max(extent.depth, recording.phases[phase[i]].depth + 1);
            extent.from = Math.min(extent.from, start[i]);
            extent.to = Math.max(extent.to, start[i] + length[i]);
        }
        return extent;
    }),
);

/** @param {Recording} recording @param {number} thread */
export function marksPhases(recording, thread) {
    return extentsOf(recording)[thread].depth > 0;
}

/**
 * Gives each thread that has phases the first rows that are free in its time. `hidden` counts the
 * threads for which none were.
 * @param {Recording} recording @param {number[]} threads
 */
export function arrangePhases(recording, threads) {
    /** @type {{thread: number, top: number}[]} */
    const placed = [];
    let [rows, hidden] = [0, 0];
    const busyUntil = Array(MAX_ROWS).fill(-1);
    for (const thread of threads) {
        const { depth, from, to } = extentsOf(recording)[thread];
        if (!depth) continue;
        const needed = Math.min(depth, MAX_ROWS);
        const top = busyUntil.findIndex(
            (_, row) =>
                row + needed <= MAX_ROWS &&
                busyUntil.slice(row, row + needed).every((until) => until <= from),
        );
        if (top < 0) {
            hidden++;
            continue;
        }
        busyUntil.fill(to, top, top + needed);
        placed.push({ thread, top });
        rows = Math.max(rows, top + needed);
    }
    return { placed, rows, hidden };
}
