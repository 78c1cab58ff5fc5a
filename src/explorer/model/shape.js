/* Recordings with other stacks. Each has the same samples, spots and functions as the one that it
 * was made from, so whatever reads a recording works on it. */
import { memo, oncePer } from '../base/memo.js';
import { FIRST_REAL_FUNCTION } from './recording.js';
import { hiderFor } from './search.js';
import { growTree } from './tree.js';

/** @import { Recording } from './recording.js' */

/** The made-up functions keep their nodes. */
function growCalls() {
    const calls = growTree();
    for (let id = 0; id < FIRST_REAL_FUNCTION; id++) calls.child(0, id);
    return calls;
}

/**
 * As --own and --hide do it. `spots.called` has the dropped function that each spot's innermost
 * shown frame called, or 0.
 * @param {Recording} whole @param {boolean} own @param {string} hide @returns {Recording}
 */
function trim(whole, own, hide) {
    const { functions, places, spots } = whole;
    const hides = hiderFor(hide);
    if (!own && !hides) return whole;
    const shows = functions.map(
        (each, id) => id < FIRST_REAL_FUNCTION || (!hides?.(each) && (each.own || !own)),
    );

    const [calls, lines] = [growCalls(), growTree()];
    const { parent, key } = whole.lines;
    const [lineOf, callOf, called] = [0, 1, 2].map(() => new Uint32Array(parent.length));
    for (let node = 1; node < parent.length; node++) {
        const [above, id] = [parent[node], places.function[key[node]]];
        lineOf[node] = shows[id] ? lines.child(lineOf[above], key[node]) : lineOf[above];
        callOf[node] = shows[id] ? calls.child(callOf[above], id) : callOf[above];
        if (!shows[id]) called[node] = (callOf[above] > FIRST_REAL_FUNCTION && called[above]) || id;
    }
    const standIn = functions.length - (own ? 2 : 1);
    const call = spots.line.map((node) =>
        callOf[node] > FIRST_REAL_FUNCTION ? callOf[node] : calls.child(callOf[node], standIn),
    );
    return {
        ...whole,
        whole,
        calls: calls.finish(),
        lines: lines.finish(),
        spots: {
            ...spots,
            call,
            line: spots.line.map((node) => lineOf[node]),
            called: spots.line.map((node) => called[node]),
        },
    };
}

const trimmerOf = oncePer((/** @type {Recording} */ _) => memo(trim));

/** @param {Recording} recording @param {{own: boolean, hide: string}} state */
export function trimmed(recording, { own = false, hide = '' }) {
    return trimmerOf(recording)(recording, own, hide);
}

/**
 * The stacks of a flame graph, as src/analysis/profile/tree_shape.c makes them: from main() and
 * each thread's function on. With `endsInCalls`, a stack ends in the library call that it made.
 * @param {Recording} recording @param {boolean} collapses @param {boolean} endsInCalls
 * @param {string} hide
 * @returns {Recording}
 */
function shapeForFlame(recording, collapses, endsInCalls, hide) {
    const { functions, spots } = recording;
    const { parent, key } = recording.calls;
    const calls = growCalls();
    const moved = new Uint32Array(parent.length);
    const isStarting = new Uint8Array(parent.length).fill(1, 0, 1);
    for (let node = 1; node < parent.length; node++) {
        const [above, id] = [parent[node], key[node]];
        const { role } = functions[id];
        isStarting[node] = role === 'entry' ? 1 : role ? isStarting[above] : 0;
        const caller = isStarting[node] === isStarting[above] ? moved[above] : 0;
        moved[node] = (collapses && calls.findAbove(caller, id)) || calls.child(caller, id);
    }
    const hides = hiderFor(hide);
    const isDrawn = functions.map((each, id) => endsInCalls && id > 0 && !hides?.(each));
    const call = spots.call.map((node, spot) => {
        const called = spots.called?.[spot] ?? 0;
        return isDrawn[called] ? calls.child(moved[node], called) : moved[node];
    });
    return {
        ...recording,
        whole: recording.whole ?? recording,
        calls: calls.finish(),
        spots: { ...spots, call },
    };
}

const shaperOf = oncePer((/** @type {Recording} */ _) => memo(shapeForFlame));

/** @param {Recording} recording @param {{own: boolean, hide: string, collapse: boolean, inverted: boolean}} state */
export function shapedForFlame(recording, { own, hide, collapse, inverted }) {
    return shaperOf(recording)(recording, collapse, own && !inverted, hide);
}
