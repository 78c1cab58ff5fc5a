/* The sample under the pointer, and its stack. */
import { touchingSpan } from '../model/recording.js';

/** @import { TipRow } from '../frame/tooltip.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { Scope } from './kinds.js' */

const REACH_PIXELS = 6;
/** About the time between two samples, so that there is one to find however far the view is zoomed. */
const LEAST_REACH_US = 1000;
const FRAMES_SHOWN = 6;

/**
 * `sample` is -1 if none is within a few pixels.
 * @param {Pick<Scope, 'recording' | 'threads' | 'view' | 'width'>} scope @param {number} time
 * @param {(sample: number) => boolean} [takes]
 */
export function nearestSample({ recording, threads, view, width }, time, takes = () => true) {
    const { time: ends, length } = recording.samples;
    let distance = Math.max((REACH_PIXELS * (view[1] - view[0])) / width, LEAST_REACH_US);
    let [sample, found] = [-1, -1];
    for (const thread of threads) {
        const [begin, end] = touchingSpan(recording, thread, [time - distance, time + distance]);
        for (let i = begin; i < end; i++) {
            const away = Math.max(time - ends[i], ends[i] - (length?.[i] ?? 0) - time, 0);
            if (away <= distance && takes(i)) [sample, found, distance] = [i, thread, away];
        }
    }
    return { sample, thread: found, distance };
}

/** A sample's functions, from the innermost out. @param {Recording} recording @param {number} sample */
export function stackOf({ samples, spots, calls, functions }, sample) {
    const stack = [];
    for (let node = spots.call[samples.spot[sample]]; node; node = calls.parent[node])
        stack.push(functions[calls.key[node]]);
    return stack;
}

/** A wait or an allocation lies deep in libraries, so the frames up to the call that own code made are cut short.
 * @param {Recording} recording @param {number} sample @returns {TipRow[]} */
export function describeSample(recording, sample) {
    const { samples, phases } = recording;
    const stack = stackOf(recording, sample);
    const names = stack.map(({ short }) => short);
    const call = stack.findIndex(({ own }) => own) - 1;
    if (call > 2) names.splice(1, call - 1, '…');
    const mode = samples.inKernel[sample] ? ', taken in the kernel' : '';
    return [
        ...(samples.phase[sample]
            ? [{ label: 'phase', value: phases[samples.phase[sample]].path }]
            : []),
        ...names.slice(0, FRAMES_SHOWN).map((name, i) => ({ code: `${i ? '← ' : ''}${name}` })),
        { note: `Sampled. The stack is the nearest sample’s${mode}.` },
    ];
}
