/* Adds up the samples that a selection takes, by the same rules as 'sect report'. */
import { memo, oncePer } from '../base/memo.js';
import { indices } from '../base/numbers.js';
import { resolveOwner } from './owners.js';
import { phasesUnder, sampleSpan, STARTUP_NODE, UNSAMPLED_NODE } from './recording.js';
import { addUp, outermost, sumBy } from './tree.js';

/** @import { Recording } from './recording.js' */
/** @import { Range, State } from './state.js' */
/** @typedef {ReturnType<typeof addUpSelection>} Costs */

/** @param {Recording} recording @param {number[]} threads @param {Range | null} range @param {Uint8Array} takesPhase */
function addUpSamples(recording, threads, range, takesPhase) {
    const { spot, phase, cost, count, inKernel } = recording.samples;
    const [self, system, samples] = indices(3).map(
        () => new Float64Array(recording.spots.line.length),
    );
    const byPhase = new Float64Array(recording.phases.length);
    for (const thread of threads) {
        const [begin, end] = sampleSpan(recording, thread, range ?? [0, Infinity]);
        for (let i = begin; i < end; i++) {
            byPhase[phase[i]] += cost[i];
            if (!takesPhase[phase[i]]) continue;
            self[spot[i]] += cost[i];
            samples[spot[i]] += count[i];
            if (inKernel[i]) system[spot[i]] += cost[i];
        }
    }
    return { self, system, samples, byPhase };
}

const outermostCalls = oncePer((/** @type {Recording} */ { calls, functions }) =>
    outermost(calls, indices(functions.length)),
);

/** @param {Recording} recording @param {Range | null} range @param {string} owner @param {string} phase */
function addUpSelection(recording, range, owner, phase) {
    const { calls, functions, spots } = recording;
    const { threads, processes } = resolveOwner(recording, owner);
    const takesPhase = phasesUnder(recording, phase);
    const { byPhase, ...bySpot } = addUpSamples(recording, threads, range, takesPhase);
    const [self, system, samples] = [bySpot.self, bySpot.system, bySpot.samples].map((values) =>
        sumBy(values, spots.call, calls.key.length),
    );

    /* What was counted and not sampled is in no moment and no phase. */
    const holders = [
        ...threads.map((i) => recording.threads[i]),
        ...processes.map((i) => recording.processes[i]),
    ];
    for (const { startup, unsampled } of range ? [] : holders) {
        byPhase[0] += startup + unsampled;
        self[STARTUP_NODE] += startup * takesPhase[0];
        self[UNSAMPLED_NODE] += unsampled * takesPhase[0];
    }

    const total = addUp(calls, self);
    const byFunction = {
        self: sumBy(self, calls.key, functions.length),
        system: sumBy(system, calls.key, functions.length),
        samples: sumBy(samples, calls.key, functions.length),
        total: sumBy(total, calls.key, functions.length, outermostCalls(recording)),
    };
    return {
        recording,
        total: total[0],
        samples: byFunction.samples.reduce((sum, count) => sum + count, 0),
        bySpot: bySpot.self,
        byCall: { self, total },
        byFunction,
        /** Of every phase, whichever is selected. */
        byPhase,
    };
}

const adderOf = oncePer((/** @type {Recording} */ _) => memo(addUpSelection));

/** @param {Recording} recording @param {State} state */
export function costsOf(recording, { range, owner, phase }) {
    return adderOf(recording)(recording, range, owner, phase);
}

/** Places of different functions can share a line. */
const outermostLines = oncePer((/** @type {Recording} */ { lines, places }) => {
    const firstAt = new Map();
    const groups = Uint32Array.from(places.file, (file, place) => {
        const key = file * 2 ** 32 + places.line[place];
        if (!firstAt.has(key)) firstAt.set(key, place);
        return firstAt.get(key);
    });
    return outermost(lines, groups);
});

/** The costs of each place: a line within a function. */
export const placeCosts = oncePer((/** @type {Costs} */ { recording, bySpot }) => {
    const { lines, places, spots } = recording;
    const self = sumBy(bySpot, spots.line, lines.key.length);
    const total = addUp(lines, self);
    return {
        self: sumBy(self, lines.key, places.line.length),
        /** Adding these up by line counts each sample once. */
        total: sumBy(total, lines.key, places.line.length, outermostLines(recording)),
    };
});

const spotFinderOf = oncePer((/** @type {Recording} */ { calls, spots }) =>
    memo((/** @type {number} */ wanted) => {
        const inside = new Uint8Array(calls.key.length);
        for (let node = 1; node < inside.length; node++)
            inside[node] = calls.key[node] === wanted ? 1 : inside[calls.parent[node]];
        return Uint8Array.from(spots.call, (node) => inside[node]);
    }),
);

/** Flags the spots that have a function on their stack. @param {Recording} recording @param {number} wanted */
export function spotsUnder(recording, wanted) {
    return spotFinderOf(recording)(wanted);
}

/**
 * The costs of the chosen recording and, where two are compared, of the other. `sign` turns the
 * first less the second into later less earlier.
 * @param {Recording[]} recordings @param {State} state
 */
export function comparedCosts(recordings, state) {
    const costs = costsOf(recordings[state.recording], state);
    const partner = state.compare ? recordings[state.recording ? 0 : 1] : undefined;
    return { costs, other: partner && costsOf(partner, state), sign: state.recording ? 1 : -1 };
}
