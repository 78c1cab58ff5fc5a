/* Why threads waited, and who held the lock meanwhile. */
import { oncePer } from '../base/memo.js';

/** @import { Recording } from './recording.js' */

/** In the order in which they are stacked: what holds work up lies lowest, and idling on top.
 * style/theme.css has a colour for each, `--wait-REASON`. */
export const REASONS = [
    'cpu',
    'lock',
    'file',
    'network',
    'pipe',
    'sleep',
    'other',
    'condition',
    'poll',
    'child',
];

/** @param {string} reason */
export const reasonTitle = (reason) => (reason === 'cpu' ? 'waiting for a CPU' : reason);

/** The same recording if its cost has waits, and else in the cost 'wait'. @param {Recording} recording */
export function withWaits(recording) {
    return recording.cost.streams.includes('wait') ? recording : recording.inCost('wait');
}

/** A spot's state is 0 for running, and then one for each reason. */
export const stateOfSpot = oncePer((/** @type {Recording} */ { spots, causes }) =>
    Uint8Array.from(spots.cause, (cause) => cause && 1 + REASONS.indexOf(causes[cause - 1].reason)),
);

/** The reasons that a recording's cost has. */
export const reasonsIn = oncePer((/** @type {Recording} */ recording) => {
    const [states, seen] = [stateOfSpot(recording), new Uint8Array(1 + REASONS.length)];
    for (const spot of recording.samples.spot) seen[states[spot]] = 1;
    return REASONS.filter((_, i) => seen[1 + i]);
});

/** The thread that held the lock at a look, or -1. @param {Recording} waits In the cost 'wait'. @param {number} thread @param {number} sample */
export function holderOf({ columns, threads }, thread, sample) {
    const [tid, { process }] = [columns['wait.holder'][sample], threads[thread]];
    return tid ? threads.findIndex((each) => each.id === tid && each.process === process) : -1;
}
